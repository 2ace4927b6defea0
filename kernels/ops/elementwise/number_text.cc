#include "ops/elementwise/number_text.h"

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "base/failure.h"

namespace opkiln {
namespace {

std::string_view print(Contents numbers, ElementType type, int64_t index, Arena& arena) {
  char text[32];
  if (type == kUint64) {
    std::snprintf(text, sizeof text, "%llu", static_cast<unsigned long long>(numbers.integer(index)));
  } else if (!(kFloat | kDouble).contains(stored_as(type))) {
    std::snprintf(text, sizeof text, "%lld", static_cast<long long>(numbers.integer(index)));
  } else if (const double value = numbers.number(index); std::isfinite(value)) {
    std::snprintf(text, sizeof text, "%.8g", value);
  } else {
    return std::isnan(value) ? "NaN" : value < 0 ? "-INF" : "INF";
  }
  return arena.copy(text);
}

// Strings in tensors do not end in a NUL, which libc wants.
template <class Parse>
auto parse(std::string_view text, const Parse& parse_terminated) {
  char terminated[512] = "";
  require(text.size() < sizeof terminated, "a string is too long for a number");
  if (!text.empty()) std::memcpy(terminated, text.data(), text.size());
  char* end = nullptr;
  const auto value = parse_terminated(terminated, &end);
  if (end == terminated) fail("'%.40s' is not a number", terminated);
  return value;
}

}  // namespace

void print_numbers(Context& context) {
  const Step step = context.parameters.read_all();
  const Tensor& x = context.inputs.plain(0);
  const Tensor& y = context.outputs.make(0, kString, x.shape);
  std::string_view* texts = step.open(y.as<std::string_view>());
  for (int64_t i = x.count(); i-- > 0;) texts[i] = print({step, x}, x.type, i, context.memory.arena());
}

double parse_real(std::string_view text) { return parse(text, std::strtod); }

// strtoull negates modulo 2^64, so it serves signed types too.
int64_t parse_integer(std::string_view text) {
  return static_cast<int64_t>(
      parse(text, [](const char* digits, char** end) { return std::strtoull(digits, end, 10); }));
}

}  // namespace opkiln
