#include "server/ort/runtime.h"

#include <algorithm>
#include <climits>

#include "server/base/error.h"
#include "server/ort/names.h"
#include "server/usage/text.h"

namespace opkiln::ort {
namespace {

// "@RELEASE" starts a release with the facts of the one before. "+KEY = VALUE" sets a fact, and "-KEY"
// removes one. An argument is "i0" or "o1". The facts are:
//
//   ir = NEWEST
//   opset DOMAIN = NEWEST
//   versions OP = SINCE_VERSION...
//   form DOMAIN OP SINCE_VERSION = INPUTS OUTPUTS ATTRIBUTE...
//   optimizer NAME [CPU,...]
//   types = NAME...                               Those that its tools know.
//   tracked DOMAIN OP = ARGUMENT,... NAMING_ARGUMENT,... ALWAYS_KEPT_TYPE...      or "triples"
//   body DOMAIN OP SINCE_VERSION = FIRST_OPSET SIGNATURES
//   kernel DOMAIN OP FIRST LAST [CPU,...] = ARGUMENT,... CHOICE...
//
// LAST is 0 for an open range, '!' marks an argument whose type names the registration, and a choice gives
// each argument a TypeSet in hexadecimal. Without CPUs a fact holds on all.
constexpr std::string_view kTable =
#include "server/ort/runtimes.inc"
    ;

constexpr std::string_view kStandardVersion = "1.26";

int number(std::string_view text, int base = 10) { return parse_int(text, base).value(); }

Argument parse_argument(std::string_view text) {
  return {text[0] == 'o', number(text.substr(1, text.find('!') - 1))};
}

Cpus parse_cpus(std::span<const std::string_view> last_word) {
  if (last_word.empty()) return kAllCpus;
  Cpus cpus;
  for (const std::string_view name : pieces(last_word[0], ','))
    cpus |= name == "x86" ? Cpu::kX86 : name == "arm" ? Cpu::kArm : Cpu::kArmWithFloat16;
  return cpus;
}

// Major and minor, if the text is two or three numbers.
std::optional<std::pair<int, int>> parse_version(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('v')) text.remove_prefix(1);
  std::vector<int> numbers;
  for (const std::string& part : split(text, '.')) numbers.push_back(parse_int(part).value_or(-1));
  if (numbers.size() < 2 || numbers.size() > 3 || std::ranges::min(numbers) < 0) return std::nullopt;
  return std::pair(numbers[0], numbers[1]);
}

Bindings bindings_of(const Schema& schema, const UsageRow& row) {
  Bindings bindings(schema);
  bindings.bind_all(false, row.inputs);
  bindings.bind_all(true, row.outputs);
  return bindings;
}

}  // namespace

std::span<const Runtime> Runtime::all() {
  static const auto runtimes = [] {
    std::vector<Runtime> found;
    Facts facts;
    for (const std::string_view release : pieces(kTable, '@')) {
      const std::vector<std::string_view> lines = pieces(release, '\n');
      for (const std::string_view line : std::span(lines).subspan(1)) {
        const std::vector<std::string_view> sides = pieces(line.substr(1), '=');
        if (line[0] == '-') {
          facts.erase(sides[0]);
        } else {
          facts[sides[0]] = sides.size() > 1 ? sides[1] : "";
        }
      }
      found.push_back(Runtime(lines[0], facts));
    }
    return found;
  }();
  return runtimes;
}

const Runtime& Runtime::standard() {
  static const Runtime& runtime = *std::ranges::find(all(), kStandardVersion, &Runtime::version);
  return runtime;
}

const Runtime& Runtime::named(std::string_view text, std::vector<std::string>& warnings) {
  const auto wanted = parse_version(text);
  std::vector<std::string_view> known;
  for (const Runtime& runtime : all()) {
    if (parse_version(runtime.version()) == wanted) return runtime;
    known.push_back(runtime.version());
  }
  if (wanted < parse_version(known.back())) {
    throw Error(Error::Kind::kInvalid, concat("unknown version '", shown(text),
                                              "' of ONNX Runtime; the known ones are ", joined(known)));
  }
  warnings.push_back(concat("ONNX Runtime ", shown(trimmed(text)),
                            " is newer than all that this server knows, so ", known.back(),
                            " stands in for it"));
  return all().back();
}

std::string Runtime::minor_version(std::string_view text) {
  std::vector<std::string> warnings;
  named(text, warnings);
  const auto [major, minor] = parse_version(text).value_or(std::pair(0, 0));
  return concat(major, ".", minor);
}

Runtime::Runtime(std::string_view release, const Facts& facts)
    : version_(release.substr(0, release.rfind('.'))) {
  for (const auto& [name, text] : facts) {
    const std::vector<std::string_view> key = pieces(name, ' ');
    if (key[0] == "form") {
      forms_[find_schema(key[1], key[2], number(key[3]))] = text;
      continue;
    }
    const std::vector<std::string_view> value = pieces(text, ' ');
    if (key[0] == "kernel") {
      add_kernels(key, value);
    } else if (key[0] == "body") {
      bodies_[find_schema(key[1], key[2], number(key[3]))] = {number(value[0]), text.substr(value[0].size())};
    } else if (key[0] == "versions") {
      for (const std::string_view since : value) since_versions_[key[1]].insert(number(since));
    } else if (key[0] == "tracked") {
      add_tracking(key, value);
    } else if (key[0] == "optimizer") {
      optimizers_[key[1]] = parse_cpus(std::span(key).subspan(2));
    } else if (key[0] == "opset") {
      opsets_[key[1]] = number(text);
    } else if (key[0] == "types") {
      for (const std::string_view type : value) global_types_ |= parse_cpp_type(type);
    } else {
      ir_version_ = number(text);
    }
  }
  // The parser passes on any name for a single operator, and the build knows those that its kernels take.
  for (auto& [id, tracking] : tracked_) tracking.named = global_types_ | (kernel_types_ & kNamedTypes);
}

void Runtime::add_kernels(Words key, Words value) {
  Kernels& kernels = kernels_[{key[2], key[1]}].emplace_back();
  kernels.cpus = parse_cpus(key.subspan(5));
  kernels.range = {number(key[3]), key[4] == "0" ? INT_MAX : number(key[4])};
  if (value.empty()) return;
  for (const std::string_view marked : pieces(value[0], ',')) {
    kernels.arguments.push_back(parse_argument(marked));
    if (marked.ends_with('!')) kernels.naming.push_back(kernels.arguments.back());
  }
  for (const std::string_view choice : value.subspan(1)) {
    std::vector<TypeSet>& sets = kernels.choices.emplace_back();
    for (const std::string_view bits : pieces(choice, ',')) {
      sets.push_back(TypeSet::from_bits(number(bits, 16)));
      if (sets.back() != kAllTypes) kernel_types_ |= sets.back();
    }
  }
}

void Runtime::add_tracking(Words key, Words value) {
  Tracking& tracking = tracked_[{key[2], key[1]}];
  if (value[0] == "triples") {
    tracking.arguments = {{false, 0}, {false, 1}, {false, 2}};
    tracking.naming = {0, 2, 1};
    return;
  }
  const std::vector<std::string_view> arguments = pieces(value[0], ',');
  for (const std::string_view argument : arguments) tracking.arguments.push_back(parse_argument(argument));
  for (const std::string_view argument : pieces(value[1], ','))
    tracking.naming.push_back(std::ranges::find(arguments, argument) - arguments.begin());
  for (const std::string_view type : value.subspan(2)) tracking.always_kept |= parse_cpp_type(type);
}

std::optional<int> Runtime::newest_opset(std::string_view domain) const {
  const auto found = opsets_.find(domain);
  return found != opsets_.end() ? std::optional(found->second) : std::nullopt;
}

bool Runtime::has_optimizer(std::string_view names, Cpu cpu) const {
  return std::ranges::any_of(pieces(names, ' '), [&](std::string_view name) {
    const auto found = optimizers_.find(name);
    return found != optimizers_.end() && found->second.contains(cpu);
  });
}

const Tracking* Runtime::tracking_of(std::string_view domain, std::string_view op) const {
  const auto found = tracked_.find({op, domain});
  return found != tracked_.end() ? &found->second : nullptr;
}

const Schema* Runtime::schema_at(std::string_view domain, std::string_view op, int opset) const {
  const auto known = since_versions_.find(op);
  if (domain != model::kOnnxDomain || known == since_versions_.end() || opset > newest_opset(domain))
    return find_schema(domain, op, opset);
  const auto later = known->second.upper_bound(opset);
  return later != known->second.begin() ? find_schema(domain, op, *std::prev(later)) : nullptr;
}

std::string_view Runtime::form_of(const UsageRow& row) const {
  if (const auto newest = newest_opset(row.domain); newest && row.version > *newest) return {};
  const Schema* schema = schema_at(row.domain, row.op, row.version);
  const auto found = schema != nullptr ? forms_.find(schema) : forms_.end();
  return found != forms_.end() ? found->second : "";
}

const Body* Runtime::body_of(const Schema& schema) const {
  const auto found = bodies_.find(&schema);
  return found != bodies_.end() ? &found->second : nullptr;
}

std::span<const Runtime::Kernels> Runtime::kernels_of(std::string_view domain, std::string_view op) const {
  const auto found = kernels_.find({op, domain});
  if (found == kernels_.end()) return {};
  return found->second;
}

// An open range serves only the version that it starts at.
bool Runtime::Kernels::serves(int since_version) const {
  return range.last == INT_MAX ? range.first == since_version : range.holds(since_version);
}

bool Runtime::Kernels::fits(const Bindings& bindings) const {
  return choices.empty() || std::ranges::any_of(choices, [&](const std::vector<TypeSet>& sets) {
           for (size_t i = 0; i < sets.size(); ++i) {
             const ElementType type = bindings.type_of(arguments[i].output, arguments[i].index).element();
             if (type != kUndefined && !sets[i].contains(type)) return false;
           }
           return true;
         });
}

std::optional<VersionRange> Runtime::serving_range(std::string_view domain, std::string_view op,
                                                   int since_version) const {
  std::optional<VersionRange> common;
  for (const Kernels& kernels : kernels_of(domain, op)) {
    if (!kernels.serves(since_version)) continue;
    const VersionRange so_far = common.value_or(kernels.range);
    common = {std::max(so_far.first, kernels.range.first), std::min(so_far.last, kernels.range.last)};
  }
  return common;
}

Cpus Runtime::cpus_with_kernel(const UsageRow& row) const {
  const Schema* schema = find_schema(row.domain, row.op, row.version);
  if (schema == nullptr) return {};
  const Bindings bindings = bindings_of(*schema, row);
  Cpus cpus;
  for (const Kernels& kernels : kernels_of(row.domain, row.op)) {
    if (kernels.serves(schema->since_version) && kernels.fits(bindings)) cpus |= kernels.cpus;
  }
  return cpus;
}

TypeSet Runtime::first_input_types(std::string_view domain, std::string_view op) const {
  TypeSet types;
  for (const Kernels& kernels : kernels_of(domain, op)) {
    const size_t column = std::ranges::find(kernels.arguments, Argument{}) - kernels.arguments.begin();
    for (const std::vector<TypeSet>& sets : kernels.choices) {
      if (column < sets.size()) types |= sets[column];
    }
  }
  return types;
}

TypeSet Runtime::naming_types(const UsageRow& row) const {
  const Schema* schema = find_schema(row.domain, row.op, row.version);
  if (schema == nullptr) return {};
  const Bindings bindings = bindings_of(*schema, row);
  TypeSet types;
  for (const Kernels& kernels : kernels_of(row.domain, row.op)) {
    if (!kernels.serves(schema->since_version) || !kernels.fits(bindings)) continue;
    for (const Argument argument : kernels.naming)
      types |= bindings.type_of(argument.output, argument.index).element();
  }
  return types & kAllTypes;
}

UsageRow in_float(UsageRow row) {
  std::ranges::replace(row.inputs, ValueType(kFloat16), ValueType(kFloat));
  std::ranges::replace(row.outputs, ValueType(kFloat16), ValueType(kFloat));
  return row;
}

}  // namespace opkiln::ort
