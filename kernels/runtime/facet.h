#pragma once

#include <type_traits>

namespace opkiln {

class Recorder;

// The base of a Context's members. None can be copied, so no step can take one along.
class Facet {
 public:
  explicit Facet(Recorder& recorder) : recorder_(recorder) {}
  Facet(const Facet&) = delete;

 protected:
  Recorder& recorder_;
};

// What may outlive the kernel's call, as a copy of its bytes. A closure that captures anything by reference
// does not have the standard layout.
template <class T>
concept Lasting = std::is_trivially_copyable_v<T> && std::is_standard_layout_v<T>;

}  // namespace opkiln
