// What a team that builds ONNX Runtime itself downloads and asks. All of these are pure functions.
//
// Their time is linear in rows. To keep those few, a caller may give each distinct row only once, with
// members of the same format and `global_types`, and cite the real members apart. Errors and answers cite the
// names that they are given, so pass the members one by one with global types and to `needed`.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/ort/architecture.h"
#include "server/ort/runtime.h"

namespace opkiln::ort {

// The highest level at which ONNX Runtime will optimise the .onnx members.
enum class Optimization : uint8_t { kNone, kExtended, kAll };

// The members that an export's leading comment names.
class Citations {
 public:
  explicit Citations(std::span<const MemberUsage> members = {});

  void add(std::string_view product, std::string_view name, std::string_view digest);

  bool empty() const { return lines_.empty(); }
  // Appends them in order, each once, as lines of a comment.
  void write(std::string_view sign, std::string& text) const;

 private:
  std::string lines_;  // A fleet has 100,000, so they share one buffer.
};

struct ExportOptions {
  bool stock = false;  // Leave out all that the stock writer would lose.
  Optimization optimization = Optimization::kAll;
  std::optional<TypeSet> global_types;  // One list for all operators. Refused if it would break a member.
  bool no_types = false;                // Operators only. Refused together with `global_types`.
  const Runtime* runtime = &Runtime::standard();
  // Someone chose that version, so a member that it cannot load is refused, not warned of.
  bool is_pinned = false;
  Architectures architectures = kAllArchitectures;  // On which the members may be converted or loaded.

  bool operator==(const ExportOptions&) const = default;
};

struct Export {
  std::string text;                   // The same for the same members, in any order.
  std::vector<std::string> warnings;  // The members' own, each after its member's name, and the export's.
};

// The file for --include_ops_by_config. Throws Error (kInvalid, kPrecondition) for options that it refuses,
// and for members that a pinned version cannot load.
Export export_config(std::span<const MemberUsage> members, const ExportOptions& options = {});

// The lines for op_kernel_type_control_overrides.inc that go with that config.
Export export_header(std::span<const MemberUsage> members, const ExportOptions& options = {});

// The same two in steps, so that one plan serves both, and any members with the same rows.
struct Plan;
std::shared_ptr<const Plan> plan_export(std::span<const MemberUsage> members, const ExportOptions& options);
Export write_config(const Plan& plan, const Runtime& runtime, const Citations& members);
Export write_header(const Plan& plan, const Runtime& runtime, const Citations& members);

// `file` with `header` in place of the lines between ONNX Runtime's two "allowed_types" markers, in the
// file's own line endings. Throws Error (kInvalid) unless each marker occurs once, in order.
std::string replace_between_markers(std::string_view file, std::string_view header);

// Names in ONNX's or ONNX Runtime's spelling ("int8", "int8_t"); an item may hold several, with commas
// between them. Throws Error (kInvalid) for an unknown name, giving the nearest, or if there is none.
TypeSet parse_types(std::span<const std::string> names);

struct Need {
  enum class Reason : uint8_t {
    kUsed,           // By `members`.
    kAlwaysKept,     // ONNX Runtime never drops it.
    kGlobalList,     // Needed or not, by the globally allowed types.
    kUntracked,      // The operator's types are not tracked, or not limited, so all its registrations stay.
    kTypeUnused,     // Not needed: no member uses the operator with this type.
    kOperatorUnused  // Not needed: no member uses the operator.
  };

  bool needed = false;
  Reason reason = Reason::kOperatorUnused;
  std::string explanation;           // One sentence.
  std::vector<std::string> members;  // Those that ask for it, sorted.
};

// Whether a build from export_config keeps a typed registration. `op` is "[DOMAIN:]OP"; `type` is a type
// name, or for OneHot a triple such as "int64_t_float_int32_t". Throws Error (kInvalid) for unknown names.
Need needed(std::span<const MemberUsage> members, std::string_view op, std::string_view type,
            const ExportOptions& options = {});

// Something that a member needs and a build from some config lacks.
struct Gap {
  std::string member;
  std::vector<std::string> node_names;
  std::string domain, op;
  int version = 0;
  std::string type;       // Empty unless a type is the cause.
  std::string reason;     // One phrase, such as "input 0 of Relu is limited to float".
  bool is_final = false;  // No config would help, as that version cannot load the member.
};

// What an ONNX Runtime built from the config `text` could not run of the members. Of the options, the
// version, the architectures and the level of optimisation count. Throws Error (kInvalid) if `text` is no
// config.
std::vector<Gap> uncovered(std::string_view text, std::span<const MemberUsage> members,
                           const ExportOptions& options = {});

}  // namespace opkiln::ort
