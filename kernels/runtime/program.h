// Runs one graph, by planning it once and replaying the plan.
//
// Planning visits each node in turn. Its kernel checks the inputs, works out shapes and records a task. Nodes
// whose inputs are constant, shape arithmetic among them, run at once and record nothing. A later run only
// replays the tasks: no checks, no look-ups, no allocation.
//
// A kernel that looks at a variable input's contents, such as Reshape's shape or If's condition, ends a
// stretch of the plan, which then runs, and leaves a guard. When a guard finds other contents, the plan is
// cut off there and planning goes on from that node.
#pragma once

#include "runtime/environment.h"
#include "runtime/operation.h"
#include "runtime/plan.h"

namespace opkiln {

class Recorder;

// Where planning can go on.
struct Checkpoint {
  int position;
  Plan::Mark plan;
};

struct Guard {
  Checkpoint checkpoint;
  Source<void> watched;
  const void* expected;  // Null if it never holds.
  size_t bytes;
};

class Program {
 public:
  struct Input {
    Buffer buffer;
    model::ValueId lent_for;  // The output that the caller wants in the same memory, in this run.
    Reservation* caches[2];   // See passes/append_in_place.cc.
  };

  // Calls `fail` if the library lacks one of the graph's operators.
  Program(Environment& environment, const model::Graph& graph);

  size_t input_count() const { return graph_.inputs.size(); }
  size_t output_count() const { return graph_.outputs.size(); }

  // As the graph declares them; null where it does not.
  const model::Type* input_type(size_t index) const { return type_of(graph_.inputs[index]); }
  const model::Type* output_type(size_t index) const { return type_of(graph_.outputs[index]); }

  // A plain value of any kind. It is read where it lies, so it must last as long as the outputs are used.
  void bind(size_t index, const Tensor& value);

  // Calls `fail`, naming the node. The program stays usable.
  void run();

  // Plain, and valid until the next run.
  const Tensor& output(size_t index) const { return outputs_[index]; }

  // Drops the plan, as is needed when a value that the graph captures has moved.
  void forget();

  // Also drops all that was computed from weights, as is needed when one of them becomes variable.
  void unfold();

  std::span<Operation> operations() const { return operations_.span(); }
  std::span<Input> inputs() const { return inputs_; }
  bool passes_on(size_t input) const { return inputs_[input].buffer.needed_until == end(); }
  Environment& environment() const { return environment_; }
  Plan& plan() { return plan_; }

  // Whether it is the model's own graph, whose results the caller keeps.
  bool gives_results() const {
    return environment_.results != nullptr && &graph_ == &environment_.model->graph;
  }

 private:
  friend class Recorder;

  Slot& slot(model::ValueId id) const { return environment_.slots[id]; }
  const model::Type* type_of(model::ValueId id) const { return environment_.model->values[id].type; }
  int end() const { return static_cast<int>(operations_.size()); }

  // program_layout.cc
  void append(const model::Graph& graph);
  void append_branches(Operation& operation);
  void load_bodies(Operation& operation);
  void find_lifetimes();

  void replay();
  void record();
  bool enters_branch(int position);
  void record_outputs();
  void run_stretch(int next_position);
  void execute(const Task& task);
  void rewind(const Checkpoint& checkpoint);

  Environment& environment_;
  const model::Graph& graph_;
  List<Operation> operations_;
  Operation output_reader_;  // Stands for the caller, at end().
  std::span<Input> inputs_;
  std::span<Tensor> outputs_;

  Plan plan_;
  Checkpoint planned_{};                // Its position is past end() once the outputs are planned.
  const Operation* current_ = nullptr;  // To blame for a failure.
};

}  // namespace opkiln
