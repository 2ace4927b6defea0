#include "client/outline/rules.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <map>
#include <optional>
#include <stdexcept>

#include "support/text.h"

namespace opkiln::client {

extern const char kRulesText[];

namespace {

using google::protobuf::Struct;
using google::protobuf::Value;

template <class T>
using ByName = std::map<std::string, T, std::less<>>;

// That of complex128. More would be something else than the elements.
constexpr uint64_t kMostBytesPerElement = 16;

std::vector<std::string> texts_of(const Value& list) {
  std::vector<std::string> texts;
  for (const Value& item : list.list_value().values()) texts.push_back(item.string_value());
  return texts;
}

std::vector<uint64_t> numbers_of(const Value& list) {
  std::vector<uint64_t> numbers;
  for (const Value& item : list.list_value().values()) numbers.push_back(item.number_value());
  return numbers;
}

// No list at all allows anything.
bool allows(const auto& list, const auto& item) {
  return list.empty() || std::ranges::count(list, item) != 0;
}

struct Rule {
  explicit Rule(const Struct& conditions) {
    for (const auto& [name, value] : conditions.fields()) {
      if (name == "most") most = value.number_value();
      if (name == "domain") domain = value.string_value();
      if (name == "attributes") attributes = texts_of(value);
      if (name == "types") types = numbers_of(value);
      if (name == "other_than") other_than = numbers_of(value);
      if (name == "all") all = value.number_value();
    }
  }

  bool holds(Place place, const TensorInfo& values) const {
    return values.count <= most && (domain.empty() || domain == place.domain) &&
           allows(attributes, place.attribute) && allows(types, values.element) &&
           std::ranges::count(other_than, values.element) == 0 && (!all || values.is_all(*all));
  }

  uint64_t most = UINT64_MAX;
  std::string domain;
  std::vector<std::string> attributes;
  std::vector<uint64_t> types, other_than;
  std::optional<uint8_t> all;
};

Field field_of(const std::string& name, const std::string& description, ByName<Layout>& layouts) {
  static const ByName<Field::Kind> kKinds = {{"varint", Field::Kind::kVarint},
                                             {"fixed8", Field::Kind::kFixed8},
                                             {"fixed32", Field::Kind::kFixed32},
                                             {"fixed64", Field::Kind::kFixed64},
                                             {"bytes", Field::Kind::kBytes}};
  const std::vector<std::string> words = split(description, ' ');
  const auto kind = kKinds.find(words.back());
  Field field{.name = name,
              .number = static_cast<uint32_t>(std::stoul(words.front())),
              .kind = kind != kKinds.end() ? kind->second : Field::Kind::kMessage,
              .is_repeated = words.size() == 3};
  if (field.kind == Field::Kind::kMessage) {
    for (const std::string& message : split(words.back(), '|')) field.layouts.push_back(&layouts[message]);
  }
  return field;
}

Layout::Role role_of(std::string_view layout) {
  using enum Layout::Role;
  if (layout.ends_with("Entry")) return kEntry;
  return layout == "Node"        ? kNode
         : layout == "Attribute" ? kAttribute
         : layout == "Tensor"    ? kTensor
                                 : kPlain;
}

ByName<Layout> layouts_of(const Value& format) {
  ByName<Layout> layouts;
  for (const auto& [name, fields] : format.struct_value().fields()) {
    Layout& layout = layouts[name];
    layout.name = name;
    layout.role = role_of(name);
    for (const auto& [field, description] : fields.struct_value().fields())
      layout.fields.push_back(field_of(field, description.string_value(), layouts));
    std::ranges::sort(layout.fields, {}, &Field::number);
    layout.by_number.resize(layout.fields.back().number + 1);
    for (const Field& field : layout.fields) layout.by_number[field.number] = &field;
  }
  return layouts;
}

struct Rules {
  Rules() {
    Struct file;
    if (const auto status = google::protobuf::util::JsonStringToMessage(kRulesText, &file); !status.ok())
      throw std::logic_error("rules.json: " + status.ToString());
    onnx = layouts_of(file.fields().at("onnx"));
    ort = layouts_of(file.fields().at("ort"));
    longest_string = file.fields().at("longest_string").number_value();
    for (const auto& [name, list] : file.fields().at("kept").struct_value().fields()) {
      for (const Value& rule : list.list_value().values()) kept[name].emplace_back(rule.struct_value());
    }
    for (const auto& [name, keys] : file.fields().at("entries").struct_value().fields()) {
      for (const auto& [key, values] : keys.struct_value().fields()) entries[name][key] = texts_of(values);
    }
  }

  ByName<Layout> onnx, ort;
  ByName<std::vector<Rule>> kept;
  ByName<ByName<std::vector<std::string>>> entries;
  size_t longest_string = 0;
};

const Rules& rules() {
  static const Rules kRules;
  return kRules;
}

bool keeps(std::string_view what, Place place, const TensorInfo& values) {
  return std::ranges::any_of(rules().kept.find(what)->second,
                             [&](const Rule& rule) { return rule.holds(place, values); });
}

}  // namespace

size_t Field::width() const {
  return kind == Kind::kFixed8 ? 1 : kind == Kind::kFixed32 ? 4 : kind == Kind::kFixed64 ? 8 : 0;
}

const Field& Layout::operator[](std::string_view field) const {
  const auto found = std::ranges::find(fields, field, &Field::name);
  if (found == fields.end()) throw std::logic_error("rules.json lacks " + name + '.' + std::string(field));
  return *found;
}

const Layout& onnx_root() { return rules().onnx.at("Model"); }
const Layout& ort_root() { return rules().ort.at("Session"); }

bool keeps_tensor(Place place, const TensorInfo& tensor) {
  return (tensor.stored_bytes + kMostBytesPerElement - 1) / kMostBytesPerElement <= tensor.count &&
         keeps("tensors", place, tensor);
}

bool keeps_list(Place place, std::string_view list, uint64_t count) {
  return count == 0 || keeps(list, place, {.count = count});
}

std::string_view kept_of(std::string_view text) { return text.size() <= rules().longest_string ? text : ""; }

bool keeps_entry(const Layout& layout, std::string_view key, std::string_view value) {
  const auto& keys = rules().entries.at(layout.name);
  const auto values = keys.find(key);
  return values != keys.end() && allows(values->second, value);
}

}  // namespace opkiln::client
