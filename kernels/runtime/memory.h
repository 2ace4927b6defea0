#pragma once

#include <cstring>

#include "runtime/facet.h"
#include "runtime/tensor.h"

namespace opkiln {

// Names a piece of memory that a node keeps from plan to plan.
struct KeptName {
  const void* kind = nullptr;  // An address that stands for a type.
  char key[16] = {};

  bool operator==(const KeptName& other) const { return std::memcmp(this, &other, sizeof other) == 0; }
};

// Tells apart what one node packs with the same code. It is a struct of integers, without padding.
template <class Key>
concept PackingKey = std::is_class_v<Key> &&
                     sizeof(Key) <= sizeof KeptName::key&& std::has_unique_object_representations_v<Key>;

// The memory of a node. All but the last four last for as long as its steps do.
class Memory : Facet {
 public:
  struct OnlyOne {
    char unused;
  };

  using Facet::Facet;

  // What the kernel fills while planning, and steps read. A table starts as zeros.
  template <class T>
  T* table(int64_t count) {
    return arena().array<T>(count).data();
  }
  template <Lasting T>
  const T& keep(const T& value) {
    return *static_cast<const T*>(keep_bytes(&value, sizeof value));
  }
  Arena& arena() const;

  // What steps fill. It starts as zeros, and no other node touches it.
  template <class T>
  Handle<T> scratch(int64_t count) {
    return table<T>(count);
  }

  // The same, but shared with other nodes: it holds garbage whenever this node's steps begin.
  template <class T>
  Handle<T> temporary(int64_t count) {
    return temporary(count, sizeof(T)).template as<T>();
  }
  Handle<void> temporary(int64_t count, size_t element_size);

  // Zeroed memory that `compute(Step, T*)` fills from inputs: in each run, or once for the plan if `from`,
  // the constancy of those inputs, allows.
  template <class T, Lasting Compute>
  Source<T> derive(Constancy from, int64_t count, const Compute& compute) {
    return derive(from, count, sizeof(T), call<T, Compute>, &keep(compute)).template as<const T>();
  }

  // The same, but only once for all plans and sessions if the inputs are weights. It is found again by the
  // type of `compute`, the key and the size, none of which may depend on the shapes of variables.
  template <class T, Lasting Compute, PackingKey Key = OnlyOne>
  Source<T> pack(Constancy from, int64_t count, const Compute& compute, const Key& key = {}) {
    KeptName name = {&kind_of<Compute>};
    std::memcpy(name.key, &key, sizeof key);
    return pack(from, name, count, sizeof(T), call<T, Compute>, &compute, sizeof compute)
        .template as<const T>();
  }

  // What `build(Step, Arena&)` makes of the node's attributes, once for the whole session.
  template <class Build>
  const auto& once(const Build& build) {
    using Made = std::invoke_result_t<Build, Step, Arena&>;
    const auto make = [&](Step step, Arena& arena) -> const void* { return &arena.make(build(step, arena)); };
    return *static_cast<const Made*>(once({&kind_of<Build>}, make));
  }

  // Zeroed at first, and kept from run to run for the whole session.
  template <class T>
  Handle<T> state() {
    bool is_new = false;
    return static_cast<T*>(kept({&kind_of<T>}, sizeof(T), is_new));
  }
  Arena& session_arena() const;

 private:
  using Derivation = void (*)(const void* state, Step step, void* data);

  template <class>
  static inline char kind_of;

  template <class T, class Compute>
  static void call(const void* state, Step step, void* data) {
    (*static_cast<const Compute*>(state))(step, static_cast<T*>(data));
  }

  const void* keep_bytes(const void* data, size_t bytes);
  const void* once(const KeptName& name, FunctionRef<const void*(Step, Arena&)> make);
  void* kept(const KeptName& name, size_t bytes, bool& is_new);
  Handle<void> derive(Constancy from, int64_t count, size_t element_size, Derivation compute,
                      const void* state);
  Handle<void> pack(Constancy from, const KeptName& name, int64_t count, size_t element_size,
                    Derivation compute, const void* state, size_t state_bytes);
  void fill(Constancy from, Handle<void> data, size_t cleared, Derivation compute, const void* state);
};

}  // namespace opkiln
