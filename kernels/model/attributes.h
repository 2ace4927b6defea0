#pragma once

#include <type_traits>

#include "model/model.h"

namespace opkiln::model {

// Typed access to a node's attributes. T is int64_t, float or std::string_view. An attribute of another
// type than the one asked for calls `fail`.
class Attributes {
 public:
  // `understood` is what the node's kernel declares of them, in the notation of terms.h.
  explicit Attributes(const Node& node, std::string_view understood = {})
      : attributes_(node.attributes), understood_(understood) {}

  const Attribute* find(const char* name) const;
  bool has(const char* name) const { return find(name) != nullptr; }

  // Empty if the attribute is absent. Nothing is copied.
  template <class T>
  std::span<const T> list(const char* name) const;

  template <class T>
  T required(const char* name) const;

  template <class T>
  T get(const char* name, std::type_identity_t<T> otherwise) const;

  bool flag(const char* name, bool otherwise = false) const { return get<int64_t>(name, otherwise) != 0; }

  // The position of a string attribute's value among those that the kernel declares. The first is the
  // default.
  int choice(const char* name) const;

 private:
  std::span<const Attribute> attributes_;
  std::string_view understood_;
};

}  // namespace opkiln::model
