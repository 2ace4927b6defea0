#pragma once

#include "runtime/audit.h"
#include "runtime/program.h"

namespace opkiln {

// Records the task of one node: what the members of its Context share. Kernels never see it.
class Recorder {
 public:
  Recorder(Program& program, Operation& operation, int position);

  // Goes on with a task that is in the plan.
  Recorder(Program& program, Task& recorded);

  // Checks what the kernel takes and gives against what the library holds. Returns false if it is a fused one
  // that falls back.
  bool call_kernel();

  Environment& environment() const { return program.environment_; }
  Plan& plan() const { return program.plan_; }
  Slot& slot(model::ValueId id) const { return program.slot(id); }

  // These call `fail` if the input is absent. The first leaves a large weight without data.
  Slot& info(int index) const;
  Slot& input(int index);

  // The input's elements in the layout that it does not have.
  const Tensor& convert(int index, Layout layout);

  // Notes that the task's steps touch a tensor.
  const Tensor& access(const Tensor& tensor, Access::Use use, int input);

  bool has_output(int index) const;
  const Tensor& define(int index, const Tensor& value);

  // Has a graph's output computed where the caller can keep it, if it is a whole buffer that has no place
  // yet.
  void offer_as_result(const Tensor& tensor, model::ValueId output) const;

  // Memory that lasts as long as the outputs are constant.
  Arena& arena() const;
  const void* keep(const void* data, size_t bytes) const;

  // For an output or a temporary: a buffer, or memory if the steps run at once.
  Handle<void> allocate(size_t bytes);

  // Runs the plan so far, which holds from here on only while a tensor's contents stay the same; never, for
  // null. Returns those contents.
  const void* guard(const Tensor* watched);

  // Adds a step to the task, or runs it at once if the outputs or `from` are constant.
  void record(Constancy from, void (*function)(const void* state, Step step), const void* state);
  void describe(Description& description);
  void describe_copies(std::span<Copy> parts);

  // Runs a step that is in no plan.
  void execute(Instruction step, bool is_constant);

  // recorder_weights.cc

  // A large weight as the file has it. Unless it `lasts` it is a loan, which only packing opens.
  static constexpr int kMostBorrowed = 32;
  const Tensor& raw_input(int index, bool as_halves, bool lasts);
  void open_loans(bool lasts);

  // Lets go of the weights that have been packed, as far as this node is concerned.
  void return_loans();

  // Equal only for nodes that pack the same from their weights.
  uint64_t signature() const;

  Program& program;
  Operation& operation;
  Task& task;
  const int position = 0;
  Constancy constancy = Constancy::kVariable;  // Of the outputs.
  bool is_eager = false;                       // Its steps run at once, although they are variable.
  Audit::Notes notes = {};

 private:
  bool runs_at_once() const { return is_eager || constancy != Constancy::kVariable; }
  void admit_types() const;
  void hold(const Tensor& tensor, int until) const;

  // recorder_weights.cc
  Weight::Reader reader(int index) const;
  bool adopt_folded();
  void publish_folded();
  Arena& folding_memory(size_t bytes);

  Task own_task_ = {};
};

}  // namespace opkiln
