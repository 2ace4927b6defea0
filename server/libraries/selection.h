// From usage to the kernels, types and features that a library of ours must hold.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "selection/record.h"
#include "server/libraries/custom_ops.h"
#include "server/usage/usage.h"

namespace opkiln {

// What is enabled of one kernel.
struct KernelChoice {
  std::array<KernelRecord::Argument, 3> arguments;
  std::array<TypeSet, 3> types;        // For each of those.
  std::array<TypeSet, 3> served;       // With the further types that the same code serves.
  std::set<Combination> combinations;  // Empty means the cross product of `types`.
  FeatureSet features;
  int first_version = 0, last_version = 0;

  bool operator==(const KernelChoice&) const = default;
};

enum class Optimize : uint8_t { kSpeed, kSize };

// What a library holds, or is to hold.
struct Selection {
  std::map<std::string, KernelChoice> kernels;  // By kernel id: "Conv", "MsFusedConv".
  bool reads_onnx = false, reads_ort = false;
  int revision = kRevision;
  ExtraSet omitted;
  bool has_custom_operators = false;

  Optimize optimize() const { return omitted.empty() ? Optimize::kSpeed : Optimize::kSize; }
  bool is_small() const { return optimize() == Optimize::kSize; }

  bool operator==(const Selection&) const = default;
};

// Something that a member needs and a library lacks.
struct Miss {
  std::string member;
  std::vector<std::string> node_names;
  std::string domain, op;  // Empty when no node is the cause.
  int version = 0;
  std::string type;         // Empty unless types are the cause.
  std::string feature;      // Empty unless a feature is.
  std::string reason;       // One phrase, such as "no kernel for Cast from double to uint16".
  bool is_final = false;    // No selection would serve it.
  bool is_unknown = false;  // opkiln has no kernel of that name, but an app could bring one.
};

// The least that serves the members, as far as our kernels can; `misses` tells the rest. `global_types`
// limits what the members leave open.
Selection select(std::span<const MemberUsage> members, std::optional<TypeSet> global_types = {},
                 Optimize optimize = Optimize::kSpeed, const CustomOps& custom = {});
Selection select_all(Optimize optimize = Optimize::kSpeed);

// The patterns and passes that go with a selection.
struct DeclaredOptimization;
std::vector<const DeclaredOptimization*> optimizations_of(const Selection& selection);

std::vector<Miss> misses(const Selection& library, std::span<const MemberUsage> members,
                         const CustomOps& custom = {});

// Each as "DOMAIN:OP": the operators that a library leaves to the app, and those that it could.
std::set<std::string> supplied_by_app(const Selection& library, const Usage& usage, const CustomOps& custom);
std::set<std::string> unknown_operators(std::span<const Miss> misses);

// A line for each limit of the library that the member's file cannot decide.
std::vector<std::string> doubts(const Usage& usage);

// Our type header. Equal selections give equal text, made only of names from our own tables.
std::string selection_header(const Selection& selection);
// The parts of it that name the patterns and passes, and that the source of these kernels sees.
std::string optimization_lines(const Selection& selection);
std::string kernel_lines(const std::map<std::string, KernelChoice>& kernels);

// What a built library says of itself, from the bytes of its file. It equals the selection that built it.
Selection read_selection(std::string_view library);

// A selection as storage/selection.proto has it, and back. Equal selections give equal text.
std::string serialize(const Selection& selection);
Selection parse_selection(std::string_view text);

// One line of the table of kernels, for people.
struct KernelDescription {
  std::string id, domain, op;
  std::string versions;            // "7+"
  std::vector<std::string> types;  // "input 0: float, double"
  std::vector<std::string> features;
};
std::vector<KernelDescription> describe(const Selection& selection);

}  // namespace opkiln
