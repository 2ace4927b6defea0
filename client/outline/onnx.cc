#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <vector>

#include "client/outline/outline.h"
#include "client/outline/wire.h"
#include "support/outline.h"

namespace opkiln::client {
namespace {

using Role = Layout::Role;
using wire::Occurrence;

// A subgraph is three messages deep. It is more than the server takes, so that the server names the limit.
constexpr int kMostNesting = 300;
constexpr char kExternalLocation = 1;

std::string head_of(const Field& field, uint64_t length) {
  using google::protobuf::io::CodedOutputStream;
  uint8_t bytes[15];
  uint8_t* after_tag = CodedOutputStream::WriteTagToArray(field.number << 3 | wire::kBytes, bytes);
  return {bytes, CodedOutputStream::WriteVarint64ToArray(length, after_tag)};
}

std::string encoded(const Field& field, std::string_view content) {
  return head_of(field, content.size()).append(content);
}

uint64_t count_of(const Occurrence& list) {
  if (list.field.kind == Field::Kind::kBytes) return 1;
  if (list.field.width() != 0) return list.content.size() / list.field.width();
  return std::ranges::count_if(list.content, [](char byte) { return (byte & 0x80) == 0; });
}

// Whether each element that one of a tensor's fields holds is this byte.
bool is_all(const Occurrence& elements, uint8_t byte) {
  std::string_view rest = elements.content;
  if (elements.field.kind != Field::Kind::kVarint)
    return rest.find_first_not_of(static_cast<char>(byte)) == rest.npos;
  while (!rest.empty()) {
    if (wire::take_varint(rest) != byte) return false;
  }
  return true;
}

// It walks the file twice, as a message's length comes before it: to measure, and then to write.
class Filter {
 public:
  explicit Filter(const FileView& file) : file_(file) {
    if (wire::last(onnx_root(), file.bytes(), "graph").data() == nullptr) throw NoModel();
    write_message(onnx_root(), file.bytes(), {}, 0);
  }

  void append_to(std::string& out) {
    out.reserve(out.size() + size_);
    out_ = &out;
    write_message(onnx_root(), file_.bytes(), {}, 0);
  }

  const std::set<std::string>& locations() const { return locations_; }

 private:
  using Fields = std::bitset<32>;  // By their numbers.

  // `times` times over.
  void put(std::string_view bytes, uint64_t times = 1) {
    size_ += bytes.size() * times;
    for (; out_ != nullptr && times != 0; --times) {
      for (size_t start = 0; start < bytes.size(); start += FileView::kEvictionBytes) {
        const std::string_view part = bytes.substr(start, FileView::kEvictionBytes);
        if ((unevicted_ += part.size()) >= FileView::kEvictionBytes) {
          file_.evict();
          unevicted_ = 0;
        }
        out_->append(part);
      }
    }
  }

  void write_message(const Layout& layout, std::string_view message, Place place, int depth) {
    if (depth > kMostNesting)
      throw std::runtime_error("over the limit: its subgraphs or types nest too deep");
    if (layout.role == Role::kAttribute) return write_attribute(layout, message, place.domain, depth);
    if (layout.role == Role::kTensor) return write_tensor(layout, message, place, depth);
    const Place inner{.domain = layout.role == Role::kNode ? wire::last(layout, message, "domain") : ""};
    wire::for_each(layout, message, [&](const Occurrence& it) { write_field(it, inner, depth); });
  }

  void write_field(const Occurrence& it, Place place, int depth) {
    if (it.field.kind != Field::Kind::kMessage) return put(it.whole);
    const Layout& layout = *it.field.layouts.front();
    if (layout.role == Role::kEntry) {
      const std::string_view key = wire::last(layout, it.content, "key");
      const std::string_view value = wire::last(layout, it.content, "value");
      if (keeps_entry(layout, key, value)) write_entry(it.field, key, value);
    } else if (out_ != nullptr) {
      put(head_of(it.field, lengths_[next_length_++]));
      write_message(layout, it.content, place, depth + 1);
    } else {
      const uint64_t slot = lengths_.size(), start = size_;
      lengths_.push_back(0);
      write_message(layout, it.content, place, depth + 1);
      put(head_of(it.field, lengths_[slot] = size_ - start));
    }
  }

  void write_entry(const Field& field, std::string_view key, std::string_view value) {
    const Layout& entry = *field.layouts.front();
    put(encoded(field, encoded(entry["key"], key) + encoded(entry["value"], value)));
  }

  void write_attribute(const Layout& layout, std::string_view message, std::string_view domain, int depth) {
    static const Field &name = layout["name"], &string = layout["string"], &strings = layout["strings"];
    static const std::array lists = {&layout["floats"], &layout["ints"], &strings};
    Place place{.domain = domain};
    std::array<uint64_t, Fields().size()> counts{};
    wire::for_each(layout, message, [&](const Occurrence& it) {
      if (&it.field == &name) place.attribute = it.content;
      if (std::ranges::count(lists, &it.field) != 0) counts[it.field.number] += count_of(it);
    });
    Fields withheld;
    for (const Field* list : lists)
      withheld[list->number] = !keeps_list(place, list->name, counts[list->number]);

    wire::for_each(layout, message, [&](const Occurrence& it) {
      if (withheld[it.field.number]) return;
      const bool is_text = &it.field == &string || &it.field == &strings;
      is_text&& kept_of(it.content).empty() ? put(head_of(it.field, 0)) : write_field(it, place, depth);
    });
    for (const Field* list : lists) {
      if (withheld[list->number]) write_blank_list(*list, counts[list->number]);
    }
  }

  void write_blank_list(const Field& list, uint64_t count) {
    if (list.kind == Field::Kind::kBytes) return put(head_of(list, 0), count);
    static constexpr std::array<char, 4096> kZeros{};
    const uint64_t bytes = count * std::max<size_t>(list.width(), 1);
    put(head_of(list, bytes));
    put({kZeros.data(), kZeros.size()}, bytes / kZeros.size());
    put({kZeros.data(), bytes % kZeros.size()});
  }

  void write_tensor(const Layout& layout, std::string_view message, Place place, int depth) {
    const Field &dims = layout["dims"], &element = layout["element"], &name = layout["name"];
    const Field &external = layout["external"], &location = layout["location"];
    const auto is_head = [&](const Field& it) { return &it == &dims || &it == &element || &it == &name; };
    const auto is_whereabouts = [&](const Field& it) { return &it == &external || &it == &location; };
    const auto is_elements = [&](const Field& it) { return !is_head(it) && !is_whereabouts(it); };

    TensorInfo tensor;
    bool is_external = false;
    std::string_view file;
    wire::for_each(layout, message, [&](Occurrence it) {
      if (is_elements(it.field)) tensor.stored_bytes += it.content.size();
      if (&it.field == &element) tensor.element = wire::varint_in(it.content);
      if (&it.field == &location) is_external = wire::varint_in(it.content) == kExternalLocation;
      if (&it.field == &external && wire::last(*external.layouts.front(), it.content, "key") == "location")
        file = wire::last(*external.layouts.front(), it.content, "value");
      while (&it.field == &dims && !it.content.empty()) tensor.add_axis(wire::take_varint(it.content));
    });
    tensor.is_all = [&](uint8_t byte) {
      bool are_all = true;
      wire::for_each(layout, message,
                     [&](const Occurrence& it) { are_all &= !is_elements(it.field) || is_all(it, byte); });
      return are_all;
    };
    if (is_external && !file.empty()) locations_.emplace(file);

    const bool is_kept = !is_external && keeps_tensor(place, tensor);
    wire::for_each(layout, message, [&](const Occurrence& it) {
      if (is_head(it.field) || (is_whereabouts(it.field) ? is_external : is_kept)) write_field(it, {}, depth);
    });
    if (is_external || is_kept) return;
    write_entry(external, "offset", std::to_string(kWithheldOffset));
    put(std::string{static_cast<char>(location.number << 3 | wire::kVarint), kExternalLocation});
  }

  const FileView& file_;
  std::string* out_ = nullptr;  // Null while it measures.
  uint64_t size_ = 0, unevicted_ = 0;
  std::vector<uint32_t> lengths_;  // Of the nested messages, in the order in which they start.
  size_t next_length_ = 0;
  std::set<std::string> locations_;
};

}  // namespace

void append_onnx_without_weights(const FileView& file, std::string& out) { Filter(file).append_to(out); }

std::set<std::string> external_locations(const FileView& file) {
  try {
    return Filter(file).locations();
  } catch (const std::runtime_error&) {
    return {};  // The server says what is wrong with it.
  }
}

}  // namespace opkiln::client
