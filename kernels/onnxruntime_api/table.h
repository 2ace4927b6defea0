// ONNX Runtime's C API is one table of functions, to which each release only appends. Each file of this
// folder fills the slots of its subject, by number, with functions that are named as the slots are.
#pragma once

#include <cstddef>
#include <cstdint>

#include <new>

#include "api/cpu.h"
#include "include/opkiln.h"
#include "os/os.h"

namespace opkiln::onnxruntime {

// It is filled by code, which is a third of the size of the relocations that a constant table would need.
struct Table {
  static constexpr int kSlots = 1024;  // Release 1.29 has 425.

  template <class Result, class... Arguments>
  [[gnu::always_inline]] void set(int slot, Result (*function)(Arguments...)) {
    slots[slot] = reinterpret_cast<void*>(function);
  }

  void* slots[kSlots];
};

// Once OrtGetApiBase has given it out.
const Table& api();
extern "C" OPKILN_API OPKILN_ANY_CPU const void* OrtGetApiBase();

void add_memory(Table& table);
void add_options(Table& table);
void add_shapes(Table& table);
void add_values(Table& table);
void add_strings(Table& table);
void add_holders(Table& table);
void add_bindings(Table& table);
void add_refusals(Table& table);
void add_sessions(Table& table);
void add_metadata(Table& table);
void add_custom_operators(Table& table);  // custom/, which only some products link.

enum class Code : int { kFail = 1, kInvalidArgument = 2, kNoSuchFile = 3, kNotImplemented = 9 };

// A function that succeeds returns none.
struct Status {
  Code code;
  const char* message;
  bool allocated;
};

OPKILN_ANY_CPU void ReleaseStatus(Status* status);
Status* out_of_memory();
[[gnu::cold, gnu::format(printf, 2, 3)]] Status* complain(Code code, const char* format, ...);

// For what only tunes or logs, and so changes no result.
Status* ignore();

// Hands out a copy that `free` releases.
Status* hand_out_bytes(const void* object, size_t bytes, void* out);

template <class Object>
Status* hand_out(const Object& object, Object** out) {
  return hand_out_bytes(&object, sizeof object, out);
}

// For objects with destructors. The first calls `fail`, and the second accepts null.
template <class Object>
Object* create() {
  void* storage = os::allocate(sizeof(Object));
  require(storage != nullptr, "out of memory");
  return new (storage) Object;
}

template <class Object>
void destroy(Object* object) {
  if (object != nullptr) object->~Object();
  os::deallocate(object);
}

// Answers a query.
template <class Answer, class Value>
Status* answer(Answer* out, Value value) {
  *out = value;
  return nullptr;
}

}  // namespace opkiln::onnxruntime
