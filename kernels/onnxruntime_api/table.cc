// The entry point, statuses, and the slots that we do not serve.
#include "onnxruntime_api/table.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime/custom.h"

namespace opkiln::onnxruntime {
namespace {

Status no_memory = {Code::kFail, "out of memory"};
Status unserved = {Code::kNotImplemented,
                   "not implemented in opkiln's libonnxruntime, which only does inference"};
char cpu_complaint[sizeof(Failure::message)];
Table table;

// Slots that return a pointer, a number or nothing, where a status would be taken for a result.
constexpr uint16_t kWithoutStatus[] = {
#include "onnxruntime_api/slots_without_status.inc"
};

// These stand in for functions of any signature, as callers clean up their own arguments.
OPKILN_ANY_CPU Status* not_implemented() { return &unserved; }
OPKILN_ANY_CPU int64_t nothing() { return 0; }

Status* CreateStatus(Code code, const char* message) {
  const size_t bytes = std::strlen(message) + 1;
  auto* status = static_cast<Status*>(std::malloc(sizeof(Status) + bytes));
  if (status == nullptr) return &no_memory;
  *status = {code, static_cast<char*>(std::memcpy(status + 1, message, bytes)), true};
  return status;
}

OPKILN_ANY_CPU Code GetErrorCode(const Status* status) { return status->code; }
OPKILN_ANY_CPU const char* GetErrorMessage(const Status* status) { return status->message; }

const char* GetBuildInfoString() { return "opkiln"; }

// These two have nothing to give, but their callers could not tell.
void CreateKeyValuePairs(void** out) { *out = nullptr; }
void GetKeyValuePairs(const void*, const void**, const void**, size_t* count) { *count = 0; }

// C#'s binding reads this table as it starts. No release has reached these slots.
const void* GetCompileApi() { return table.slots + Table::kSlots - 128; }

void serve_inference() {
  add_refusals(table);
  table.set(0, CreateStatus);
  table.set(254, GetBuildInfoString);
  table.set(294, GetCompileApi);
  table.set(295, CreateKeyValuePairs);
  table.set(298, GetKeyValuePairs);
  add_memory(table);
  add_options(table);
  add_shapes(table);
  add_values(table);
  add_strings(table);
  add_holders(table);
  add_sessions(table);
  add_bindings(table);
  add_metadata(table);
  if constexpr (kHasCustomOperators) add_custom_operators(table);
}

// On a CPU that the library cannot use, every slot says so.
OPKILN_ANY_CPU void fill_table() {
  for (void*& slot : table.slots) slot = reinterpret_cast<void*>(not_implemented);
  for (const int slot : kWithoutStatus) table.slots[slot] = reinterpret_cast<void*>(nothing);
  table.slots[1] = reinterpret_cast<void*>(GetErrorCode);
  table.slots[2] = reinterpret_cast<void*>(GetErrorMessage);
  table.slots[93] = reinterpret_cast<void*>(ReleaseStatus);
  if (cpu_suffices(cpu_complaint)) {
    serve_inference();
  } else {
    unserved.code = Code::kFail;
    unserved.message = cpu_complaint;
  }
}

OPKILN_ANY_CPU const Table* GetApi(uint32_t version) {
  static constinit os::Once once;
  os::call_once(once, fill_table);
  return version >= 1 ? &table : nullptr;
}

// The newest release that we know, unless the build passes for another. Callers refuse one older than theirs.
#if !defined(OPKILN_ORT_VERSION)
#define OPKILN_ORT_VERSION "1.32.0"
#endif
OPKILN_ANY_CPU const char* GetVersionString() { return OPKILN_ORT_VERSION; }

constexpr struct {
  const Table* (*get_api)(uint32_t) = GetApi;
  const char* (*get_version_string)() = GetVersionString;
} kBase;

}  // namespace

const Table& api() { return table; }

OPKILN_ANY_CPU void ReleaseStatus(Status* status) {
  if (status != nullptr && status->allocated) std::free(status);
}

Status* out_of_memory() { return &no_memory; }

Status* complain(Code code, const char* format, ...) {
  Failure failure;
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(failure.message, sizeof failure.message, format, arguments);
  va_end(arguments);
  return CreateStatus(code, failure.message);
}

Status* ignore() { return nullptr; }

Status* hand_out_bytes(const void* object, size_t bytes, void* out) {
  void* copy = std::malloc(bytes);
  if (copy == nullptr) return &no_memory;
  return answer(static_cast<void**>(out), std::memcpy(copy, object, bytes));
}

extern "C" OPKILN_API OPKILN_ANY_CPU const void* OrtGetApiBase() { return &kBase; }

extern "C" OPKILN_API OPKILN_ANY_CPU Status* OrtSessionOptionsAppendExecutionProvider_CPU(void*, int) {
  return nullptr;
}

// The official packages export these too, and an app that imports one would not start without it.
#if defined(__ANDROID__)
extern "C" OPKILN_API OPKILN_ANY_CPU Status* OrtSessionOptionsAppendExecutionProvider_Nnapi(void*, uint32_t) {
  return &unserved;
}
#elif defined(__APPLE__)
extern "C" OPKILN_API OPKILN_ANY_CPU Status* OrtSessionOptionsAppendExecutionProvider_CoreML(void*,
                                                                                             uint32_t) {
  return &unserved;
}
#endif

}  // namespace opkiln::onnxruntime
