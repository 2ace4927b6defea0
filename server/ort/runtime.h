#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/ort/architecture.h"
#include "server/ort/tracked.h"
#include "server/usage/schemas.h"

namespace opkiln::ort {

// The numbers with which a config selects a kernel.
struct VersionRange {
  int first = 0, last = 0;

  bool holds(int version) const { return first <= version && version <= last; }
};

// The operators that stand for one that has no kernel.
struct Body {
  int first_opset = 0;
  std::string_view signatures;  // As Derivation reads them, with the function's own type variables.
};

// One minor version of ONNX Runtime with its CPU provider, as the packages of its last patch release describe
// themselves. What takes no CPUs is true of one or another.
class Runtime {
 public:
  // Oldest first.
  static std::span<const Runtime> all();

  // For whoever names none.
  static const Runtime& standard();

  // "1.21" from "1.21", "1.21.1" or "v1.21". Throws as `named` does.
  static std::string minor_version(std::string_view text);

  // From any such text. One that is newer than all gives the newest, and a warning. Throws
  // Error (kInvalid), listing the known ones.
  static const Runtime& named(std::string_view text, std::vector<std::string>& warnings);

  // "1.21".
  std::string_view version() const { return version_; }

  int newest_ir_version() const { return ir_version_; }
  // Nothing for a domain whose opset it does not check.
  std::optional<int> newest_opset(std::string_view domain) const;

  // Whether it has any of the graph transformers in a list with spaces between them.
  bool has_optimizer(std::string_view names, Cpu cpu) const;
  const std::map<std::string_view, Cpus>& optimizers() const { return optimizers_; }

  // Null for an untracked operator.
  const Tracking* tracking_of(std::string_view domain, std::string_view op) const;
  // Those that its parser accepts in a global list.
  TypeSet global_types() const { return global_types_; }

  // The operator's version that it takes an opset to mean, or null. ONNX has at times added a version to an
  // opset that was out already, so this may be older than what find_schema gives.
  const Schema* schema_at(std::string_view domain, std::string_view op, int opset) const;

  // What the schema asks of an .onnx file's node, as node_form.cc reads it. Empty if it has no such schema.
  std::string_view form_of(const UsageRow& row) const;

  // Null unless the operator is defined as a function.
  const Body* body_of(const Schema& schema) const;

  // The range of the kernels for a since-version, whatever their types.
  std::optional<VersionRange> serving_range(std::string_view domain, std::string_view op,
                                            int since_version) const;

  // Where a kernel takes the row's version and types. Whatever is open, or is no tensor, is taken to fit.
  Cpus cpus_with_kernel(const UsageRow& row) const;
  bool has_kernel(const UsageRow& row, Cpus cpus) const { return !(cpus_with_kernel(row) & cpus).empty(); }

  // The types of input 0 in any of an operator's kernels.
  TypeSet first_input_types(std::string_view domain, std::string_view op) const;

  // Those of a row's types that are in the name of its kernel's registration, where a global list looks for
  // them. The package does not give those names, so in doubt a kernel for one type is taken to be named by
  // it.
  TypeSet naming_types(const UsageRow& row) const;

 private:
  using Facts = std::map<std::string_view, std::string_view>;
  using Words = std::span<const std::string_view>;
  using OpAndDomain = std::pair<std::string_view, std::string_view>;

  // The registrations of one operator for one range of versions, on some CPUs.
  struct Kernels {
    Cpus cpus;
    VersionRange range;
    std::vector<Argument> arguments, naming;
    std::vector<std::vector<TypeSet>> choices;  // Each with a set for each argument.

    bool serves(int since_version) const;
    bool fits(const Bindings& bindings) const;
  };

  Runtime(std::string_view release, const Facts& facts);
  void add_kernels(Words key, Words value);
  void add_tracking(Words key, Words value);
  std::span<const Kernels> kernels_of(std::string_view domain, std::string_view op) const;

  std::string_view version_;
  int ir_version_ = 0;
  std::map<std::string_view, int> opsets_;
  std::map<std::string_view, std::set<int>> since_versions_;  // Of the operators of ai.onnx.
  std::map<std::string_view, Cpus> optimizers_;
  std::map<OpAndDomain, Tracking> tracked_;
  TypeSet global_types_, kernel_types_;
  std::map<const Schema*, Body> bodies_;
  std::map<const Schema*, std::string_view> forms_;
  std::map<OpAndDomain, std::vector<Kernels>> kernels_;
};

// The row with float in place of float16, as it runs between casts.
UsageRow in_float(UsageRow row);

}  // namespace opkiln::ort
