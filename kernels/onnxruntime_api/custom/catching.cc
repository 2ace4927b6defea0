// ONNX Runtime lets an operator fail by throwing. Only this folder is ever compiled with exceptions.
#if defined(__cpp_exceptions)
#include <exception>
#endif

#include "onnxruntime_api/custom/custom_op.h"

namespace opkiln::onnxruntime {

Status* catching(FunctionRef<Status*()> work) {
#if defined(__cpp_exceptions)
  try {
    return work();
  } catch (const std::exception& exception) {
    return complain(Code::kFail, "%s", exception.what());
  } catch (...) {
    return complain(Code::kFail, "its operator threw an exception");
  }
#else
  return work();
#endif
}

}  // namespace opkiln::onnxruntime
