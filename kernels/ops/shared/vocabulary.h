// Lists of numbers or strings in attributes, and finding an element in one.
#pragma once

#include <initializer_list>

#include "model/name_table.h"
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

  // -1 if it is not there.
  int64_t find(const Word& word) const { return int64_t{positions_.find(0, word.bytes())} - 1; }

  // The same for an element of the words' own type.
  int64_t find(Contents elements, ElementType type, int64_t index) const {
    if (by_number_.empty()) return find(Word(elements, type, index));
    const uint64_t place = static_cast<uint64_t>(elements.as<int64_t>()[index]) - least_;
    return place < by_number_.size() ? by_number_[place] : -1;
  }

 private:
  model::NameTable positions_;

  // Labels of int64 mostly lie close together, and then have a place each, from the least on.
  std::span<int32_t> by_number_;
  uint64_t least_ = 0;
};

// The vocabulary of a node's attribute, made once.
const Vocabulary& vocabulary_of(Context& context, const Tensor& words);

// Copies one element of any type.
inline void copy_element(void* to, int64_t place, const void* from, int64_t index, int size) {
  char* target = static_cast<char*>(to) + place * size;
  const char* source = static_cast<const char*>(from) + index * size;
  if (size == 8) {
    std::memcpy(target, source, 8);  // One move, and no call.
  } else {
    std::memcpy(target, source, size);
  }
}

}  // namespace opkiln
