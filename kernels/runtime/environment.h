// What all the graphs of a session share.
#pragma once

#include "base/thread_pool.h"
#include "runtime/task.h"
#include "runtime/weights.h"

struct opkiln_buffer;

namespace opkiln {

class Program;
struct DryRun;
struct Link;

// The state of one of the model's values.
struct Slot {
  bool has_halves() const { return weight != nullptr && weight->has_halves; }

  Tensor tensor;
  Weight* weight;              // If it is a large one. The tensor then has data only once `is_pinned`.
  Location loan;               // Of that weight; see Inputs::to_pack.
  const Tensor* other_layout;  // Once a node has asked for that...
  int converted_in;            // ...in this stretch.
  const Program* owner;
  int defined_at, last_use;  // Positions among the owner's operations.
  int readers;               // Among the nodes and the outputs of all graphs.
  bool is_pinned;
  ElementType foreseen;  // At load, from the signature of the node that makes it.
};

struct Environment {
  // The weights stay locked until the node that is being recorded is done.
  Weights& lock_weights();
  void unlock_weights();

  // Gives a slot its value, or its tensor the data, for as long as the weights last.
  void assign(Slot& slot, Weight& weight);
  void pin(Slot& slot);

  int threads() const { return crew.pool->threads(); }

  // Where the caller wants a result, or null; see opkiln_offer_buffers.
  char* callers_memory(const Buffer& result) const;

  // Drops all plans, and gives back the memory of all runs but for their results and caches.
  void trim();

  Meter meter;
  Arena arena{&meter};  // Holds what lasts as long as the session. Its children hold what runs need.
  ThreadPool own_pool;
  bool is_cancelled = false;
  Crew crew = {&own_pool, 0, &is_cancelled};  // Of its steps.
  Weights* weights = nullptr;
  const model::Model* model = nullptr;
  std::span<Slot> slots;
  List<Program*> programs;
  Link* links = nullptr;  // For the Rewriter.
  bool is_first = true;   // Of the sessions that share the weights.
  bool has_lock = false;

  Arena* results = nullptr;     // For this run's outputs, if the caller is to keep them.
  Instruction* undo = nullptr;  // What to do if this run fails; see Steps::on_failure.
  const opkiln_buffer* offered = nullptr;
  DryRun* dry_run = nullptr;
  bool profiling = false;
};

}  // namespace opkiln
