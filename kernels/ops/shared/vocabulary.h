// Lists of numbers or strings in attributes, and finding an element in one.
#pragma once

#include <initializer_list>

#include "model/name_table.h"
#include "ops/shared/element_size.h"
#include "runtime/context.h"

namespace opkiln {

// The first of these attributes that has elements, as a tensor of one axis. It may be a list of any kind, or
// a tensor. If there is none, the result has no type and no elements.
Tensor listed(const Context& context, std::initializer_list<const char*> names);

// An element as a key. Numbers that compare equal are one word, and so are all NaNs.
class Word {
 public:
  // `type` says how the element is read: as a string, a real number or an integer.
  Word(Contents elements, ElementType type, int64_t index);

  std::string_view bytes() const { return is_text_ ? text_ : std::string_view(number_, sizeof number_); }

 private:
  std::string_view text_;
  char number_[8] = {};
  bool is_text_;
};

// A word's position in a list.
class Vocabulary {
 public:
  // Of equal words, the last counts.
  Vocabulary(Step step, const Tensor& words, Arena& arena);

  // Of an element that is read as of the words' type, or -1 if it is not there.
  int64_t find(Contents elements, int64_t index) const {
    if (by_number_.empty()) return int64_t{positions_.find(0, Word(elements, type_, index).bytes())} - 1;
    const int64_t number =
        elements.type() == kInt64 ? elements.as<int64_t>()[index] : elements.integer(index);
    const uint64_t place = static_cast<uint64_t>(number) - least_;
    return place < by_number_.size() ? by_number_[place] : -1;
  }

 private:
  ElementType type_;
  model::NameTable positions_;

  // Labels of int64 mostly lie close together, and then have a place each, from the least on.
  std::span<int32_t> by_number_;
  uint64_t least_ = 0;
};

// The vocabulary of a node's attribute, made once.
const Vocabulary& vocabulary_of(Context& context, const Tensor& words);

// Copies one element of any type.
[[gnu::flatten]] inline void copy_element(void* to, int64_t place, const void* from, int64_t index,
                                          int size) {
  with_element_size(size, [=](auto bytes) {
    std::memcpy(static_cast<char*>(to) + place * bytes, static_cast<const char*>(from) + index * bytes,
                bytes);
  });
}

}  // namespace opkiln
