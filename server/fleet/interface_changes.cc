#include "server/fleet/interface_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "support/text.h"

namespace opkiln {
namespace {

using Role = Port::Role;

bool is_output(const Port& port) { return port.role == Role::kOutput; }

std::string title_of(const Port& port) {
  const char* role = is_output(port) ? "output" : port.role == Role::kInput ? "input" : "optional input";
  return fmt::format("the {} '{}'", role, excerpt(port.name));
}

std::string shape_of(const Port& port) {
  if (!port.shape) return "any shape";
  std::vector<std::string> sizes;
  for (const int64_t size : *port.shape) sizes.push_back(size < 0 ? "?" : std::to_string(size));
  return excerpt(fmt::format("[{}]", fmt::join(sizes, ", ")));
}

// What was open the app may give in any size, and must be ready to read in any.
bool keeps_shape(const Port& before, const Port& after) {
  if (!after.shape) return true;
  if (!before.shape) return is_output(before);
  return std::ranges::equal(*before.shape, *after.shape, [&](int64_t old_size, int64_t new_size) {
    return new_size == old_size || new_size < 0 || (old_size < 0 && is_output(before));
  });
}

// Empty if it serves in the other's place.
std::string change_of(const Port& before, const Port* after) {
  if (after == nullptr) return title_of(before) + " is gone";
  if (before.type.is_known() && after->type.is_known() && before.type != after->type) {
    return fmt::format("{} was {}, and is now {}", title_of(before), excerpt(before.type.text()),
                       excerpt(after->type.text()));
  }
  if (keeps_shape(before, *after)) return "";
  return fmt::format("{} had {}, and now has {}", title_of(before), shape_of(before), shape_of(*after));
}

class Index {
 public:
  explicit Index(std::span<const Port> ports) {
    for (const Port& port : ports) ports_.try_emplace({is_output(port), port.name}, &port);
  }

  // That of the same name, on the same side.
  const Port* counterpart_of(const Port& port) const {
    const auto found = ports_.find({is_output(port), port.name});
    return found == ports_.end() ? nullptr : found->second;
  }

 private:
  std::map<std::pair<bool, std::string_view>, const Port*> ports_;
};

bool keeps_positions(std::span<const Port> before, std::span<const Port> after, Role role) {
  const auto names_in = [&](std::span<const Port> ports) {
    std::vector<std::string_view> names;
    for (const Port& port : ports) {
      if (port.role == role) names.emplace_back(port.name);
    }
    return names;
  };
  const std::vector<std::string_view> old_names = names_in(before), new_names = names_in(after);
  return std::ranges::mismatch(old_names, new_names).in1 == old_names.end();
}

}  // namespace

InterfaceChanges compare_interfaces(std::span<const Port> before, std::span<const Port> after) {
  const Index old_ports(before), new_ports(after);
  InterfaceChanges changes;
  for (const Port& port : before) {
    if (std::string change = change_of(port, new_ports.counterpart_of(port)); !change.empty())
      (port.role == Role::kOptionalInput ? changes.doubtful : changes.breaking).push_back(std::move(change));
  }
  for (const Port& port : after) {
    if (port.role != Role::kInput || port.type.kind() == ValueType::Kind::kOptional) continue;
    const Port* old = old_ports.counterpart_of(port);
    if (old == nullptr || old->role != Role::kInput)
      changes.breaking.push_back(title_of(port) + (old == nullptr ? " is new" : " was optional"));
  }
  for (const auto& [role, title] : {std::pair(Role::kInput, "inputs"), {Role::kOutput, "outputs"}}) {
    if (changes.breaking.empty() && !keeps_positions(before, after, role))
      changes.doubtful.push_back(fmt::format("its {} are at other positions", title));
  }
  return changes;
}

}  // namespace opkiln
