// What ONNX Runtime runs for a model besides its nodes as they are written.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/function_ref.h"
#include "server/usage/usage.h"

namespace opkiln::ort {

struct ModelFacts {
  std::map<std::string, int, std::less<>> opsets;
  TypeSet precisions;  // What any node's stash_type or softmax_precision asks for.
};

// Whether ONNX Runtime has something else to run for a row that no kernel takes.
bool has_replacement(const UsageRow& row);

// Collects derived rows. Each stands for no node of its own, and one that would not widen a config is left
// out, so the origins must be derived in the order in which exports add them.
class Derivation {
 public:
  // Gives the type for a word of a signature; kAbsentType drops the operator.
  using Substitution = FunctionRef<std::string_view(std::string_view)>;

  // Both must outlive it.
  Derivation(const std::vector<UsageRow>& nodes, const ModelFacts& facts);

  // The origin of all rows that are added from now on; at first kExpansion.
  void set_origin(Origin origin) { origin_ = origin; }

  // Adds what runs if no kernel takes the row: its function's body, or float in place of float16 with casts
  // around it. Returns whether ONNX Runtime can run it in one way or another.
  bool expand(const UsageRow& row);

  // Adds a row with its expansion, and returns the same.
  bool add(UsageRow row);

  // Adds operators at the model's opsets, if they exist there: "[DOMAIN:]OP INPUT... [> OUTPUT...] ; ...".
  void add(std::string_view signatures, Substitution substitute);
  void add_untyped(std::string_view domain, std::string_view op);

  // Once any node is cast to float, a float16 node between two such may be too. Call it when others are
  // added.
  void add_isolated_float16();

  // The rows so far, of nodes and derived, of one operator.
  std::vector<const UsageRow*> rows_of(std::string_view qualified_op) const;
  bool uses(std::string_view qualified_op) const { return by_operator_.contains(qualified_op); }

  size_t size() const { return derived_.size(); }
  std::deque<UsageRow> derived_rows() && { return std::move(derived_); }

 private:
  int opset(std::string_view domain) const;
  std::vector<UsageRow> parse(std::string_view signatures, Substitution substitute) const;
  bool add_body(const UsageRow& row);
  void index(const UsageRow& row);

  const ModelFacts& facts_;
  Origin origin_ = Origin::kExpansion;
  bool casts_to_float_ = false;
  std::deque<UsageRow> derived_;
  std::map<std::string, std::vector<const UsageRow*>, std::less<>> by_operator_;
  std::unordered_set<std::string> exported_;    // What a config would say of each row.
  std::unordered_map<std::string, bool> runs_;  // By whole signature.
};

}  // namespace opkiln::ort
