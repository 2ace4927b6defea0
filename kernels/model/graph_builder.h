// What the readers of both formats share: resolving names, ordering nodes and keeping to the limits.
//
// A reader defines all the names of a graph before it adds the first node, since a node or its subgraphs may
// read what a later one writes.
#pragma once

#include "model/model.h"
#include "model/name_table.h"
#include "model/store.h"

namespace opkiln::model {

// The names of one graph, or of one call of a function.
struct Scope {
  const Scope* outer;  // Whose names are visible too.
  uint32_t id;
};

// An opset's or an operator's version as a file stores it. Calls `fail` if it can be none.
int checked_version(int64_t stored);

// Notes an entry of the model's metadata, if it bears on how the model runs.
void take_metadata(std::string_view key, std::string_view value, Model& model);

class GraphBuilder {
  struct Step;

 public:
  // A graph whose nodes are being added.
  struct Draft {
    ValueId first_value;  // Those before it belong to enclosing graphs.
    Step *first = nullptr, *last = nullptr;
    size_t size = 0;
    List<ValueId> inputs = {}, overridable = {};
  };

  GraphBuilder(Store& store, Arena& scratch);

  Scope new_scope(const Scope* outer) { return {outer, ++scopes_}; }
  Draft new_graph() const { return {static_cast<ValueId>(slots_.size())}; }

  // Brackets each subgraph and each function call.
  void descend();
  void ascend() { --depth_; }
  int depth() const { return depth_; }

  // Calls `fail` if so many more nodes would pass the limit.
  void require_room(size_t nodes) const;

  // A new value, or a further name for one. An empty name defines nothing; one in use calls `fail`.
  ValueId define(const Scope& scope, std::string_view name);
  void alias(const Scope& scope, std::string_view name, ValueId id);

  // kAbsent unless `scope` itself defines the name.
  ValueId find_local(const Scope& scope, std::string_view name);

  // Looks outwards from `scope`. An empty name is kAbsent; an unknown one calls `fail`.
  ValueId resolve(const Scope& scope, std::string_view name);

  // All of a graph's initializers come before its inputs. Of two with one name, the later counts.
  void add_initializer(const Scope& scope, const Tensor& tensor);

  ValueId add_input(Draft& draft, const Scope& scope, std::string_view name);

  // Where the type of one of the scope's own values goes; null if there is none, or it has its type.
  const Type** untyped(const Scope& scope, std::string_view name);

  Value& value(ValueId id) { return slots_[id].value; }
  bool is_written(ValueId id) const {
    return slots_[id].producer != nullptr || slots_[id].value.initializer != nullptr;
  }

  // A lasting copy, with the default domain spelt out.
  std::string_view domain(std::string_view name);

  void add_node(Draft& draft, const Node& node);

  // Orders the nodes, keeping their order where it is valid, and finds the captures. A cycle calls `fail`.
  Graph finish(const Draft& draft, std::span<const ValueId> outputs);

  std::span<const Value> finish_values();

 private:
  struct Slot {
    Value value;
    Step* producer;
    const Step* captured_by;  // The root of the last graph that listed it.
    bool is_input;
  };

  void check_order(std::span<const ValueId> reads);
  std::span<const ValueId> reads_of(const Node& node);
  std::span<const ValueId> sort(const Draft& draft, std::span<const ValueId> outputs, Node* nodes);
  std::span<const ValueId> keep(const List<ValueId>& ids);

  Store& store_;
  Arena& scratch_;
  NameTable names_;  // To value ids plus one, since a function's input may be kAbsent.
  List<Slot> slots_;
  uint32_t scopes_ = 0;
  size_t nodes_ = 0;
  int depth_ = 0;
};

}  // namespace opkiln::model
