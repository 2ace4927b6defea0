#include "client/command/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <vector>

#include "support/text.h"
#include "types/dispatch.h"

namespace opkiln::command {
namespace {

using Real = long double;  // It holds any 64-bit integer.

constexpr Real kInfinity = HUGE_VALL;
// Wider integers are labels, indexes or counts.
constexpr TypeSet kScores = kFloats | kNarrow | kBytes | kInt16 | kUint16;

struct Tolerance {
  double relative, absolute;
};

Tolerance tolerance_for(ElementType type, const Criteria& given) {
  const Tolerance usual = kMinifloats.contains(type) ? Tolerance{1e-2, 1e-2}
                          : kFloats.contains(type)   ? Tolerance{1e-3, 1e-4}
                                                     : Tolerance{0, 0};
  return {given.relative.value_or(usual.relative), given.absolute.value_or(usual.absolute)};
}

// The absolute tolerance that an element needs beside the relative one.
template <class T>
Real excess_of(T actual, T expected, double relative) {
  if (actual == expected) return 0;
  if constexpr (std::is_arithmetic_v<T>) {
    const auto a = static_cast<Real>(actual), e = static_cast<Real>(expected);
    if (std::isfinite(a) && std::isfinite(e)) return std::abs(a - e) - relative * std::abs(e);
    if (std::isnan(a) && std::isnan(e)) return 0;
  }
  return kInfinity;
}

// Infinities and NaNs must be the same on both sides, or else there is none.
template <class T>
std::optional<Real> cosine_of(std::span<const T> actual, std::span<const T> expected) {
  Real product = 0, actual_squares = 0, expected_squares = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    const auto a = static_cast<Real>(actual[i]), e = static_cast<Real>(expected[i]);
    if (std::isinf(excess_of(a, e, 0))) return {};
    if (!std::isfinite(a)) continue;
    product += a * e;
    actual_squares += a * a;
    expected_squares += e * e;
  }
  if (actual_squares == 0 || expected_squares == 0) return actual_squares == expected_squares ? 1 : 0;
  return product / std::sqrt(actual_squares * expected_squares);
}

// Of classes that are expected to tie, any will do.
template <class T>
std::string compare_top_classes(std::span<const T> actual, std::span<const T> expected, size_t classes) {
  int64_t wrong = 0;
  std::string first;
  for (size_t start = 0; start < actual.size(); start += classes) {
    const auto top_of = [&](std::span<const T> scores) {
      const std::span<const T> row = scores.subspan(start, classes);
      return std::ranges::max_element(row) - row.begin();
    };
    const auto ours = top_of(actual), theirs = top_of(expected);
    if (ours != theirs && expected[start + ours] != expected[start + theirs] && wrong++ == 0)
      first = fmt::format("row {} has class {}, not {}", start / classes, ours, theirs);
  }
  if (wrong == 0) return "";
  return fmt::format("has another top class in {} of {}; {}", with_commas(wrong),
                     counted(static_cast<int64_t>(actual.size() / classes), "row"), first);
}

// The last size that is more than 1.
size_t classes_in(const TensorView& scores) {
  return *std::find_if(scores.dims.rbegin(), scores.dims.rend(), [](int64_t size) { return size > 1; });
}

// Two digits, which as a double are no less than the number.
std::string rounded_up(Real number) {
  const Real unit = std::pow(10.0L, std::floor(std::log10(number)) - 1);
  std::string nearest = fmt::format("{:.2g}", number);
  return std::stod(nearest) >= number ? nearest : fmt::format("{:.2g}", std::stod(nearest) + unit);
}

double rounded_down(Real cosine) { return static_cast<double>(std::floor(cosine * 1e6L - 1e-6L) / 1e6L); }

}  // namespace

template <class T>
std::string Comparison::compare_elements(std::span<const T> actual, std::span<const T> expected,
                                         ElementType type) {
  const Tolerance tolerance = tolerance_for(type, criteria_);
  size_t wrong = 0, first = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    const Real excess = excess_of(actual[i], expected[i], tolerance.relative);
    least_absolute_ = std::max(least_absolute_, excess);
    if (excess > tolerance.absolute && wrong++ == 0) first = i;
  }
  if (wrong == 0) return "";
  return fmt::format("differs in {} of {}; element {} is {}, not {}",
                     with_commas(static_cast<int64_t>(wrong)), counted(std::ssize(actual), "element"), first,
                     excerpt(fmt::to_string(actual[first])), excerpt(fmt::to_string(expected[first])));
}

template <class T>
std::string Comparison::compare_scores(std::span<const T> actual, std::span<const T> expected,
                                       size_t classes) {
  const std::optional<Real> cosine = cosine_of(actual, expected);
  const std::string top_classes = cosine ? compare_top_classes(actual, expected, classes)
                                         : "has NaN or infinity in other places than expected";
  least_cosine_ = std::min(least_cosine_, cosine.value_or(-1));
  top_classes_agree_ &= top_classes.empty();
  if (cosine && criteria_.least_cosine && *cosine < *criteria_.least_cosine)
    return fmt::format("has a cosine similarity of {}, below {}", rounded_down(*cosine),
                       *criteria_.least_cosine);
  return criteria_.top_class || !cosine ? top_classes : "";
}

void Comparison::add(const std::string& subject, const TensorView& actual, const TensorView& expected) {
  if (actual.type != expected.type)
    return refuse(fmt::format("{} is {}, not {}", subject, name_of(actual.type), name_of(expected.type)));
  if (!std::ranges::equal(actual.dims, expected.dims) || actual.count != expected.count) {
    return refuse(fmt::format("{} has the shape [{}], not [{}]", subject, fmt::join(actual.dims, ", "),
                              fmt::join(expected.dims, ", ")));
  }
  const std::string difference = dispatch<kStorable, std::string>(actual.type, [&]<class T>() {
    const std::span ours(static_cast<const T*>(actual.elements), actual.count);
    const std::span theirs(static_cast<const T*>(expected.elements), expected.count);
    std::string of_elements = compare_elements(ours, theirs, actual.type);
    if constexpr (std::is_arithmetic_v<T>) {
      if (kScores.contains(actual.type) && actual.count > 1) {
        std::string of_scores = compare_scores(ours, theirs, classes_in(actual));
        return criteria_.least_cosine || criteria_.top_class ? of_scores : of_elements;
      }
    }
    if (!of_elements.empty()) {
      least_cosine_ = -1;
      top_classes_agree_ = false;
    }
    return of_elements;
  });
  if (failure_.empty() && !difference.empty()) failure_ = subject + ' ' + difference;
}

void Comparison::refuse(const std::string& failure) {
  if (failure_.empty()) failure_ = failure;
  least_absolute_ = kInfinity;
  least_cosine_ = -1;
  top_classes_agree_ = false;
}

std::string Comparison::passing_options() const {
  if (failure_.empty()) return "";
  std::vector<std::string> options;
  if (least_absolute_ < DBL_MAX / 2)
    options.push_back("--atol " + (least_absolute_ > 0 ? rounded_up(least_absolute_) : "0"));
  if (rounded_down(least_cosine_) > 0)
    options.push_back(fmt::format("--cosine {}", rounded_down(least_cosine_)));
  if (top_classes_agree_) options.emplace_back("--top-class");
  return join(options, " or ");
}

}  // namespace opkiln::command
