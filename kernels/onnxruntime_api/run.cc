// Run, and the runners that it takes.
#include <algorithm>
#include <bit>
#include <utility>

#include "onnxruntime_api/holders.h"
#include "onnxruntime_api/sessions.h"

namespace opkiln::onnxruntime {
namespace {

// Smaller outputs are quicker to copy than to provide for.
constexpr size_t kLeastOfferedBytes = 16 << 10;

struct Wanted {
  size_t position;
  Value* value;
  opkiln_buffer memory;  // Ours, until a new value takes it.
};

bool overlap(const Value& a, const Value& b) {
  return lies_within(a.data, b.data, b.bytes) || lies_within(b.data, a.data, a.bytes);
}

// For each input, the position of the output that the caller wants in the same memory, or -1.
std::span<const int> lent_outputs(std::span<const Value* const> inputs, std::span<const Wanted> wanted,
                                  Arena& scratch) {
  const std::span<int> lent = scratch.array<int>(inputs.size());
  std::ranges::fill(lent, -1);
  for (const Wanted& output : wanted) {
    for (size_t i = 0; output.value != nullptr && i < inputs.size(); ++i) {
      if (inputs[i]->data == output.value->data) lent[i] = static_cast<int>(output.position);
    }
  }
  return lent;
}

// An output that was large in the last run is computed where the caller gets it: in a given tensor, or in
// memory for a new one, with room for a cache to grow.
const opkiln_buffer* offer(Runner& runner, Recycler& recycler, std::span<const Value* const> inputs,
                           std::span<Wanted> wanted) {
  const std::span<opkiln_buffer> buffers = runner.scratch.array<opkiln_buffer>(runner.outputs().size());
  for (auto& [position, value, memory] : wanted) {
    const size_t last = runner.last_bytes[position];
    if (last < kLeastOfferedBytes || buffers[position].data != nullptr) continue;
    if (value == nullptr) {
      const size_t unit = std::bit_floor(last) / 8, bytes = (last / unit + 2) * unit;
      buffers[position] = memory = {recycler.take(bytes), bytes};
      continue;
    }
    bool is_apart = value->info.depth == 0 && value->strings().empty() &&
                    reinterpret_cast<uintptr_t>(value->data) % sizeof(int64_t) == 0;
    for (const Value* input : inputs)
      is_apart = is_apart && input->info.depth == 0 && !overlap(*input, *value);
    if (is_apart) buffers[position] = {value->data, value->bytes};
  }
  recycler.drop_spares();
  return buffers.data();
}

Status* deliver_all(Runner& runner, Recycler& recycler, const opkiln_tensor* results,
                    std::span<Wanted> wanted, Value** out) {
  Status* status = nullptr;
  for (auto& [position, value, memory] : wanted) {
    const opkiln_tensor& result = results[position];
    runner.last_bytes[position] = result.bytes;
    if (status == nullptr && memory.data != nullptr && memory.data == result.data &&
        result.bytes > memory.bytes / 2) {
      status = CreateTensorWithDataAndDeleterAsOrtValue(&recycler, memory.data, result.bytes, result.dims,
                                                        result.rank, from_onnx(result.type), &value);
      if (status == nullptr) memory = {};
    }
    if (status == nullptr) status = deliver(result, value);
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (status == nullptr) out[i] = wanted[i].value;
    if (out[i] == nullptr) ReleaseValue(wanted[i].value);
  }
  return status;
}

// Null if all are running.
Runner* take_idle(SharedSession& session) {
  os::lock(session.mutex);
  Runner* runner = session.idle;
  if (runner != nullptr) session.idle = runner->next;
  os::unlock(session.mutex);
  return runner;
}

void put_back(SharedSession& session, Runner& runner, int64_t start) {
  os::lock(session.mutex);
  if (session.is_profiled()) session.profile.add_run(start, runner.operations());
  runner.next = std::exchange(session.idle, &runner);
  os::unlock(session.mutex);
}

}  // namespace

Status* Run(SharedSession* session, const Options* options, const char* const* input_names,
            const Value* const* inputs, size_t input_count, const char* const* output_names,
            size_t output_count, Value** out) {
  Failure failure;
  Runner* runner = take_idle(*session);
  if (runner == nullptr &&
      !attempt(failure, [&] { (runner = create<Runner>())->share(session->first, 1); })) {
    destroy(runner);
    return complain(Code::kFail, "%s", failure.message);
  }
  runner->run_on(session->threads->pool);
  runner->cancel_by(options != nullptr ? &options->terminated : nullptr);
  if (session->is_profiled()) runner->start_profile();
  const int64_t start = session->is_profiled() ? os::nanoseconds() : 0;

  Status* status = nullptr;
  Code blame = Code::kInvalidArgument;
  std::span<Wanted> wanted;
  const bool ran = attempt(failure, [&] {
    Arena& scratch = runner->scratch;
    scratch.rewind({});
    if (runner->last_bytes == nullptr)
      runner->last_bytes = runner->arena.array<size_t>(runner->outputs().size()).data();
    wanted = scratch.array<Wanted>(output_count);
    for (size_t i = 0; i < output_count; ++i) {
      if (output_names[i] == nullptr) fail("the name of output %zu is NULL", i);
      wanted[i] = {runner->position_of_output(output_names[i]), out[i]};
    }
    const std::span<opkiln_tensor> tensors = scratch.array<opkiln_tensor>(input_count);
    for (size_t i = 0; i < input_count; ++i) {
      if (input_names[i] == nullptr || inputs[i] == nullptr) fail("input %zu is NULL", i);
      tensors[i] = view_of(*inputs[i], scratch);
      tensors[i].name = input_names[i];
    }
    runner->offer_buffers(offer(*runner, *session->recycler, {inputs, input_count}, wanted));
    runner->bind(tensors, lent_outputs({inputs, input_count}, wanted, scratch));
    blame = Code::kFail;
    status = deliver_all(*runner, *session->recycler, runner->compute(), wanted, out);
  });
  for (const Wanted& output : wanted) {
    if (output.memory.data != nullptr) session->recycler->give_back(output.memory.data);
  }
  put_back(*session, *runner, start);
  leave_vector_code();
  if (ran) return status;
  // Callers look for these words of ONNX Runtime's.
  if (options != nullptr && __atomic_load_n(&options->terminated, __ATOMIC_RELAXED))
    return complain(Code::kFail, "Exiting due to terminate flag being set to true.");
  return complain(blame, "%s", failure.message);
}

}  // namespace opkiln::onnxruntime
