// Between callers' values and the runtime's. These call `fail`, naming the input or output.
#pragma once

#include "api/values.h"
#include "model/model.h"
#include "runtime/tensor.h"

namespace opkiln {

// `type` has passed judge_border_type, and is null where the model declares none.
opkiln_tensor declare_value(const char* name, const model::Type* type, Arena& arena);

// A value of any kind; `given` is null if it was left out. What is stored as the caller has it is not copied,
// and nor is the text of strings.
Tensor take_in(const opkiln_tensor& declared, const opkiln_tensor* given, Arena& arena);

// The elements are copied to `arena`, unless they stay where they are for as long as that does.
opkiln_tensor let_out(const Tensor& value, bool as_optional, bool stays, Arena& arena);

}  // namespace opkiln
