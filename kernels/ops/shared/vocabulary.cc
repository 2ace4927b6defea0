#include "ops/shared/vocabulary.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace opkiln {
namespace {

template <class T>
Tensor list_of(ElementType type, std::span<const T> elements) {
  return {.kind = Tensor::Kind::kTensor,
          .type = type,
          .constancy = Constancy::kWeight,
          .data = const_cast<T*>(elements.data()),
          .shape = {std::ssize(elements)}};
}

}  // namespace

Tensor listed(const Context& context, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const model::Attribute* attribute = context.attributes.find(name);
    if (attribute == nullptr) continue;
    if (!attribute->ints.empty()) return list_of(kInt64, attribute->ints);
    if (!attribute->floats.empty()) return list_of(kFloat, attribute->floats);
    if (!attribute->strings.empty()) return list_of(kString, attribute->strings);
    if (attribute->tensor == nullptr) continue;
    Tensor list = *context.parameters.tensor_attribute(name);
    list.shape = {list.count()};
    if (list.count() > 0) return list;
  }
  return {.shape = {0}};
}

Word::Word(Contents elements, ElementType type, int64_t index) : is_text_(type == kString) {
  if (is_text_) {
    text_ = elements.as<std::string_view>()[index];
  } else if (kFloats.contains(type)) {
    const double given = elements.number(index);
    const double real = std::isnan(given) ? std::numeric_limits<double>::quiet_NaN() : given == 0 ? 0 : given;
    std::memcpy(number_, &real, sizeof real);
  } else {
    const int64_t integer = elements.integer(index);
    std::memcpy(number_, &integer, sizeof integer);
  }
}

Vocabulary::Vocabulary(Step step, const Tensor& words, Arena& arena) : type_(words.type), positions_(arena) {
  for (int64_t i = 0; i < words.count(); ++i) {
    positions_.at(0, arena.copy(Word({step, words}, words.type, i).bytes())) = static_cast<uint32_t>(i + 1);
  }
  if (words.type != kInt64 || words.count() == 0) return;
  const std::span<const int64_t> numbers(step.open(words.as<int64_t>()), words.count());
  const auto [least, most] = std::minmax_element(numbers.begin(), numbers.end());
  least_ = *least;
  if (*most - least_ >= 8 * numbers.size()) return;
  by_number_ = arena.array<int32_t>(*most - least_ + 1);
  std::ranges::fill(by_number_, -1);
  for (size_t i = 0; i < numbers.size(); ++i) by_number_[numbers[i] - least_] = static_cast<int32_t>(i);
}

const Vocabulary& vocabulary_of(Context& context, const Tensor& words) {
  return context.memory.once([&](Step step, Arena& arena) { return Vocabulary(step, words, arena); });
}

}  // namespace opkiln
