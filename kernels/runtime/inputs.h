#pragma once

#include "runtime/facet.h"
#include "runtime/tensor.h"

namespace opkiln {

// A node's inputs, as types, shapes and handles. Asking for an absent one calls `fail`.
class Inputs : Facet {
 public:
  using Facet::Facet;

  int count() const;
  bool has(int index) const;

  // Whether none of those from `first` on is variable.
  bool are_constant(int first) const;

  // Its kind, type, shape and constancy, but no handle. That spares a weight its decoding.
  const Tensor& info(int index) const;

  // As it lies. The first may also be a sequence or an empty optional.
  const Tensor& value(int index) const;
  const Tensor& tensor(int index) const;

  // These convert the layout if they have to, once for all readers.
  const Tensor& laid_out(int index, Layout layout);
  const Tensor& plain(int index) { return laid_out(index, Layout::kPlain); }
  const Tensor& plain(int index, ElementType type);  // It must be of that type, or stored alike.

  // Two ways to read a large weight where the file has it, and so at any alignment: copy its elements rather
  // than dereference them. With kHalves, for which has_halves() must hold, they are float16 with the type
  // kUint16.
  enum Form { kStored, kHalves };
  bool has_halves(int index) const;

  // As tensor() and plain(), for an input that only Memory::pack reads. A weight is let go after that, so
  // what is packed of it must not depend on shapes. Other nodes with the same operator, attributes and
  // weights share the results.
  const Tensor& to_pack(int index, Form form = kStored);
  const Tensor& to_pack(int index, ElementType type);

  // As plain(), for steps that read a few of its rows.
  const Tensor& table(int index, Form form = kStored);

  // As plain(), for an input that only Steps::describe_copies reads.
  const Tensor& to_copy(int index);

 private:
  const Tensor& unread(int index, Layout layout);
};

// The contents of inputs that decide shapes or steps, such as axes and scales. When they change, the node is
// planned again from its start, so read them before recording any step.
class Parameters : Facet {
 public:
  using Facet::Facet;

  Contents read(int index);
  std::span<const int64_t> integers(int index);
  int64_t integer(int index);  // These two want a single element.
  double number(int index);

  // For the many parameters that were an attribute once and are an input now. Empty if it is neither.
  std::span<const int64_t> integers(const char* attribute, int index);

  // Null if the attribute is absent.
  const Tensor* tensor_attribute(const char* name) const;

  // For a kernel whose shapes depend on all its data. It and the nodes after it are planned in every run, so
  // it is a step itself.
  [[nodiscard]] Step read_all();
};

}  // namespace opkiln
