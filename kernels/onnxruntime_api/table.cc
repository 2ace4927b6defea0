// The entry point, statuses, and the slots that we do not serve.
#include "onnxruntime_api/table.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "include/opkiln.h"
#include "os/os.h"

namespace opkiln::onnxruntime {
namespace {

Status no_memory = {Code::kFail, "out of memory"};
Status unserved = {Code::kNotImplemented,
                   "not implemented in opkiln's libonnxruntime, which only does inference"};
char cpu_complaint[sizeof(Failure::message)];
Table table;

// Slots that return a pointer or a number, where a status would be taken for one.
constexpr uint16_t kWithoutStatus[] = {219, 291, 297, 307, 308, 309, 310, 311, 312, 313, 314,
                                       315, 316, 317, 321, 322, 370, 371, 372, 374, 384, 395};

// It stands in for functions of any signature, as callers clean up their own arguments. Its status is
// static, so nothing leaks where the slot returns none.
OPKILN_ANY_CPU Status* not_implemented() { return &unserved; }

int64_t nothing() { return 0; }

Status* CreateStatus(Code code, const char* message) {
  const size_t bytes = std::strlen(message) + 1;
  auto* status = static_cast<Status*>(std::malloc(sizeof(Status) + bytes));
  if (status == nullptr) return &no_memory;
  *status = {code, static_cast<char*>(std::memcpy(status + 1, message, bytes)), true};
  return status;
}

OPKILN_ANY_CPU Code GetErrorCode(const Status* status) { return status->code; }
OPKILN_ANY_CPU const char* GetErrorMessage(const Status* status) { return status->message; }

OPKILN_ANY_CPU void ReleaseStatus(Status* status) {
  if (status != nullptr && status->allocated) std::free(status);
}

const char* GetBuildInfoString() { return "opkiln"; }

// These two have nothing to give, but their callers could not tell.
void CreateKeyValuePairs(void** out) { *out = nullptr; }
void GetKeyValuePairs(const void*, const void**, const void**, size_t* count) { *count = 0; }

// C#'s binding reads this table as it starts. No release has reached these slots.
const void* GetCompileApi() { return table.slots + Table::kSlots - 128; }

void serve_inference() {
  add_refusals(table);
  for (const int slot : kWithoutStatus) table.set(slot, nothing);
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
}

// On a CPU that the library cannot use, every slot says so.
OPKILN_ANY_CPU void fill_table() {
  for (void*& slot : table.slots) slot = reinterpret_cast<void*>(not_implemented);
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

// The release whose table we follow, unless the build passes for another.
#if !defined(OPKILN_ORT_VERSION)
#define OPKILN_ORT_VERSION "1.24.0"
#endif
OPKILN_ANY_CPU const char* GetVersionString() { return OPKILN_ORT_VERSION; }

constexpr struct {
  const Table* (*get_api)(uint32_t) = GetApi;
  const char* (*get_version_string)() = GetVersionString;
} kBase;

}  // namespace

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

}  // namespace opkiln::onnxruntime
