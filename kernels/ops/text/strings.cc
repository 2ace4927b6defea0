#include "model/name_table.h"
#include "ops/kernel.h"
#include "ops/text/pieces.h"
#include "ops/text/unicode.h"

namespace opkiln {
namespace {

// Turkish and Azerbaijani have their own case for i.
void refuse_special_locales(Verdict& verdict) {
  const auto locale = verdict.attributes.get<std::string_view>("locale", "");
  require(!locale.starts_with("tr") && !locale.starts_with("az"), "a Turkic locale");
}

constexpr Declaration kStringConcat{.id = "StringConcat", .since = 20, .signature = "X:string Y:string -> Z"};
constexpr Declaration kStringSplit{.id = "StringSplit",
                                   .since = 20,
                                   .signature = "X:string -> Y Z:int64",
                                   .attributes = {"delimiter:string maxsplit:int"}};
constexpr Declaration kStringNormalizer{
    .id = "StringNormalizer",
    .since = 10,
    .signature = "X:string -> Y",
    .attributes =
        {"case_change_action:NONE|LOWER|UPPER is_case_sensitive:flag locale:string stopwords:strings"},
    .classify = refuse_special_locales};

void string_concat(Context& context) {
  const Step step = context.parameters.read_all();
  const Tensor &a = context.inputs.plain(0, kString), &b = context.inputs.plain(1, kString);
  const Shape shape = broadcast(a.shape, b.shape);
  std::string_view* y = step.open(context.outputs.make(0, kString, shape).as<std::string_view>());
  const auto element = [&](const View& view, int64_t index) {
    const char* at = step.open(view.data);
    for (int axis = shape.rank() - 1; axis >= 0; index /= shape[axis--])
      at += index % shape[axis] * view.strides[axis];
    return *reinterpret_cast<const std::string_view*>(at);
  };
  const View firsts = a.view().broadcast_to(shape), seconds = b.view().broadcast_to(shape);
  for (int64_t i = shape.count(); i-- > 0;) {
    const std::string_view first = element(firsts, i), second = element(seconds, i);
    const std::span<char> both = context.memory.arena().array<char>(first.size() + second.size());
    std::ranges::copy(second, std::ranges::copy(first, both.begin()).out);
    y[i] = {both.data(), both.size()};
  }
}

// Without a delimiter, any run of spaces is one, and those at the ends do not count.
void string_split(Context& context) {
  const Step step = context.parameters.read_all();
  const auto delimiter = context.attributes.get<std::string_view>("delimiter", "");
  const auto most = context.attributes.get<int64_t>("maxsplit", -1);
  const auto counts = output_pieces(context, step, "", [&](std::string_view text, Texts& pieces) {
    while (delimiter.empty() && text.ends_with(' ')) text.remove_suffix(1);
    for (int64_t splits = 0; splits > 0 || !text.empty(); ++splits) {
      while (delimiter.empty() && text.starts_with(' ')) text.remove_prefix(1);
      const size_t end =
          splits == most ? std::string_view::npos : text.find(delimiter.empty() ? " " : delimiter);
      pieces.push(context.memory.arena(), part_of(text, 0, std::min(end, text.size())));
      if (end == std::string_view::npos) return;
      text.remove_prefix(end + delimiter.size());
    }
  });
  std::ranges::copy(counts,
                    step.open(context.outputs.make(1, kInt64, context.inputs.value(0).shape).as<int64_t>()));
}

struct CaseChange {
  // No character grows by more than half.
  std::string_view operator()(std::string_view text, Arena& arena) const {
    if (change == nullptr) return text;
    char* const start = arena.array<char>(text.size() + text.size() / 2 + 1).data();
    char* end = start;
    while (!text.empty()) {
      const char32_t character = take_character(text);
      end = put_character(only_ascii && character > 127 ? character : change(character), end);
    }
    return {start, static_cast<size_t>(end - start)};
  }

  char32_t (*change)(char32_t);
  bool only_ascii;
};

void string_normalizer(Context& context) {
  const Step step = context.parameters.read_all();
  const Tensor& x = context.inputs.plain(0, kString);
  require(x.rank() == 1 || (x.rank() == 2 && x.shape[0] == 1), "the input must be one row");
  const auto locale = context.attributes.get<std::string_view>("locale", "");
  const int action = context.attributes.choice("case_change_action");
  const CaseChange for_output = {action == 0   ? nullptr
                                 : action == 1 ? to_lower
                                               : to_upper,
                                 locale == "C" || locale == "POSIX"};
  const CaseChange for_comparing = {context.attributes.flag("is_case_sensitive") ? nullptr : to_lower,
                                    for_output.only_ascii};
  const auto stopwords = context.attributes.list<std::string_view>("stopwords");
  const model::NameTable& stopped = context.memory.once([&](Step, Arena& arena) {
    model::NameTable table(arena);
    for (const std::string_view word : stopwords) table.at(0, for_comparing(word, arena)) = 1;
    return table;
  });

  Arena& arena = context.memory.arena();
  Texts kept;
  for (const std::string_view text : std::span(step.open(x.as<std::string_view>()), x.count())) {
    if (stopwords.empty() || stopped.find(0, for_comparing(text, arena)) == 0)
      kept.push(arena, for_output(text, arena));
  }
  if (kept.empty()) kept.push(arena, "");
  Shape shape = x.shape;
  shape[x.rank() - 1] = std::ssize(kept);
  std::ranges::copy(kept, step.open(context.outputs.make(0, kString, shape).as<std::string_view>()));
}

}  // namespace

OPKILN_KERNEL(StringConcat, string_concat);
OPKILN_KERNEL(StringSplit, string_split);
OPKILN_KERNEL(StringNormalizer, string_normalizer);

}  // namespace opkiln
