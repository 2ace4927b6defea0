// The operators that take regular expressions.
#include "ops/kernel.h"
#include "ops/text/matcher.h"
#include "ops/text/pieces.h"
#include "ops/text/regex.h"
#include "ops/text/unicode.h"

namespace opkiln {
namespace {

std::span<const std::string_view> patterns_of(const model::Attributes& attributes) {
  return attributes.list<std::string_view>(attributes.has("separators") ? "separators"
                                           : attributes.has("tokenexp") ? "tokenexp"
                                                                        : "pattern");
}

void classify(Verdict& verdict) {
  require(!patterns_of(verdict.attributes).empty(), "no pattern");
  for (const std::string_view pattern : patterns_of(verdict.attributes)) {
    if (Regex::compile(pattern, verdict.scratch()).has_unicode_classes)
      verdict.features |= Feature::kUnicodeClasses;
  }
}

constexpr Declaration kRegexFullMatch{.id = "RegexFullMatch",
                                      .since = 20,
                                      .signature = "X:string -> Y:bool",
                                      .attributes = {"pattern!:string"},
                                      .features = Feature::kUnicodeClasses,
                                      .classify = classify};
constexpr Declaration kMsTokenizer{
    .id = "MsTokenizer",
    .signature = "X:string -> Y",
    .attributes = {"mark!:flag mincharnum!:int pad_value!:string separators:strings tokenexp:string"},
    .features = Feature::kUnicodeClasses,
    .classify = classify};

template <const Declaration& kKernel>
std::span<Matcher> matchers_of(Context& context) {
  constexpr Matcher::Membership kIsIn =
      enabled(kKernel, Feature::kUnicodeClasses) ? is_in_unicode_class : nullptr;
  return context.memory.once([&](Step, Arena& arena) {
    const std::span<const std::string_view> patterns = patterns_of(context.attributes);
    const std::span<Matcher> matchers = arena.array<Matcher>(patterns.size());
    for (size_t i = 0; i < patterns.size(); ++i)
      matchers[i] = Matcher(Regex::compile(patterns[i], arena), kIsIn, arena);
    return matchers;
  });
}

void regex_full_match(Context& context) {
  const Tensor& x = context.inputs.plain(0, kString);
  context.steps.run([matcher = matchers_of<kRegexFullMatch>(context).data(), from = x.as<std::string_view>(),
                     count = x.count(), to = context.outputs.make(0, kBool, x.shape).as<bool>()](Step step) {
    for (int64_t i = 0; i < count; ++i) step.open(to)[i] = matcher->matches_all(step.open(from)[i]);
  });
}

size_t after_character(std::string_view text, size_t position) {
  std::string_view rest = part_of(text, position, text.size());
  if (rest.empty()) return position + 1;
  take_character(rest);
  return text.size() - rest.size();
}

struct Tokenizer {
  bool keep(std::string_view token, Texts& tokens) const {
    const bool is_long_enough = count_characters(token) >= shortest;
    if (is_long_enough) tokens.push(arena, token);
    return is_long_enough;
  }

  void add_characters(std::string_view text, Texts& tokens) const {
    for (size_t at = 0; at < text.size(); at = after_character(text, at))
      keep(part_of(text, at, after_character(text, at)), tokens);
  }

  void add_matches(Matcher& matcher, std::string_view text, Texts& tokens) const {
    for (size_t from = 0; from < text.size();) {
      const std::optional<std::string_view> match = matcher.find(text, from);
      if (!match) return;
      const size_t start = match->data() - text.data();
      from = keep(*match, tokens) ? start + match->size() : after_character(text, start);
    }
  }

  void add_between(Matcher& separator, std::string_view text, Texts& tokens) const {
    for (size_t from = 0; from < text.size();) {
      const std::optional<std::string_view> match = separator.find(text, from);
      const size_t end = match ? match->data() - text.data() : text.size();
      keep(part_of(text, from, end), tokens);
      from = match && !match->empty() ? end + match->size() : after_character(text, end);
    }
  }

  // Each separator splits what the one before it left.
  void add_separated(std::span<Matcher> separators, std::string_view text, Texts& tokens) const {
    const size_t first = tokens.size();
    tokens.push(arena, text);
    for (Matcher& separator : separators) {
      const size_t last = tokens.size();
      for (size_t i = first; i < last; ++i) add_between(separator, tokens[i], tokens);
      std::copy(tokens.begin() + last, tokens.end(), tokens.begin() + first);
      tokens.truncate(first + tokens.size() - last);
    }
  }

  Arena& arena;
  int64_t shortest;
};

void tokenize(Context& context) {
  const Step step = context.parameters.read_all();
  const Tokenizer tokenizer = {context.memory.arena(), context.attributes.required<int64_t>("mincharnum")};
  require(tokenizer.shortest > 0, "mincharnum must be positive");
  const std::span<Matcher> matchers = matchers_of<kMsTokenizer>(context);
  const bool separates = context.attributes.has("separators"), marks = context.attributes.flag("mark");
  const bool by_character = separates && matchers.size() == 1 && patterns_of(context.attributes)[0].empty();
  output_pieces(context, step, context.attributes.required<std::string_view>("pad_value"),
                [&](std::string_view text, Texts& tokens) {
                  if (marks) tokens.push(tokenizer.arena, "\x02");
                  if (by_character) {
                    tokenizer.add_characters(text, tokens);
                  } else if (separates) {
                    tokenizer.add_separated(matchers, text, tokens);
                  } else {
                    tokenizer.add_matches(matchers[0], text, tokens);
                  }
                  if (marks) tokens.push(tokenizer.arena, "\x03");
                });
}

}  // namespace

OPKILN_KERNEL(RegexFullMatch, regex_full_match);
OPKILN_KERNEL(MsTokenizer, tokenize);

}  // namespace opkiln
