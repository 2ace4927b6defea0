#pragma once

#include "include/opkiln.h"
#include "model/name_table.h"
#include "runtime/program.h"

namespace opkiln {

// A loaded model. Its functions call `fail`.
class Session {
 public:
  Session() = default;
  ~Session();

  // One of these two comes first.
  void load(const Weights::Origin& origin, int threads);
  void share(const Session& other, int threads);

  // A run: the first checks the inputs, and the second reads them and gives the outputs. A run that fails
  // leaves its inputs as they were. `lent` is empty, or has for each input the output that the caller wants
  // in the same memory, or -1.
  void bind(std::span<const opkiln_tensor> given, std::span<const int> lent = {});
  const opkiln_tensor* compute();

  // From any thread. The second is for a flag of the caller's, or none, in the place of the session's own.
  void cancel() { __atomic_store_n(&environment_.is_cancelled, true, __ATOMIC_RELAXED); }
  void cancel_by(const bool* flag) { environment_.crew.cancelled = flag; }

  // In the place of its own threads, and the same from the first run on. Other sessions may use it too.
  void run_on(ThreadPool& pool) { environment_.crew.pool = &pool; }

  void offer_buffers(const opkiln_buffer* buffers) { environment_.offered = buffers; }

  opkiln_memory memory_use() const;
  void limit_memory(size_t bytes) { environment_.meter.limit = bytes; }
  void trim();

  std::span<const opkiln_tensor> inputs() const { return feedable_.first(model().graph.inputs.size()); }
  std::span<const opkiln_tensor> overridable() const { return feedable_.last(overrides_.size()); }
  std::span<const opkiln_tensor> outputs() const { return outputs_; }

  // Calls `fail` if there is none of that name.
  size_t position_of_output(const char* name) const { return position_of(kOutput, name); }

  const model::Model& model() const { return *environment_.model; }
  Weights& weights() const { return *environment_.weights; }

  void start_profile() { environment_.profiling = true; }
  std::span<Operation> operations() const { return program_->operations(); }
  const char* explain();

 private:
  struct Override {
    Tensor initializer;
    Arena* memory;  // Null until a run gives the input.
  };

  enum Role : uint32_t { kInput, kOutput };

  void lay_out(int threads);
  void describe(std::span<const model::ValueId> ids, opkiln_tensor* described);
  size_t position_of(Role role, const char* name) const;

  void choose_results(std::span<const opkiln_tensor> given);
  void take_inputs(std::span<const opkiln_tensor> given, std::span<const int> lent);
  void within_limit(FunctionRef<void()> work);

  // `given` is null if the run leaves the input out.
  void set_override(size_t index, const opkiln_tensor* given);

  Environment environment_;
  Program* program_ = nullptr;
  std::span<opkiln_tensor> feedable_;  // The inputs, and then those that have an initializer.
  std::span<opkiln_tensor> outputs_;
  model::NameTable positions_{environment_.arena};  // In those two, from 1.
  std::span<Override> overrides_;
  Arena staged_{&environment_.meter};  // The inputs of a run that cannot be read as they are.

  // The outputs of the last run that succeeded, and those of a run that reads them.
  Arena results_[2] = {Arena(&environment_.meter), Arena(&environment_.meter)};
  Arena* last_results_ = results_;
};

}  // namespace opkiln

struct opkiln_session : opkiln::Session {};
