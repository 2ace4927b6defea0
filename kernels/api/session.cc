#include "api/session.h"

#include "api/border.h"
#include "base/extras.h"
#include "base/failure.h"
#include "base/privileged.h"
#include "os/os.h"
#include "runtime/custom.h"
#include "runtime/explain.h"
#include "runtime/weights.h"

namespace opkiln {
namespace {

constexpr int kMaxThreads = 256;

// Whether any part of a value could lie in an arena.
bool may_lie_in(const Arena& arena, const opkiln_tensor& value) {
  return holds_values(value) || value.type == OPKILN_STRING || arena.holds(&value) ||
         arena.holds(value.dims) || arena.holds(value.data);
}

}  // namespace

Session::~Session() {
  Weights* weights = environment_.weights;
  if (weights == nullptr) return;
  const bool is_last = --environment_.lock_weights().sessions == 0;
  environment_.unlock_weights();
  if (!is_last) return;
  if constexpr (kHasCustomOperators) destroy_states(weights->custom_nodes);
  weights->~Weights();
  os::deallocate(weights);
}

void Session::load(const Weights::Origin& origin, int threads) {
  void* storage = os::allocate(sizeof(Weights));
  require(storage != nullptr, "out of memory");
  Weights& weights = *(environment_.weights = new (storage) Weights());
  weights.load(origin);
  lay_out(threads);
  for (size_t id = 0; id < environment_.slots.size(); ++id) {
    weights.types[id] = environment_.slots[id].foreseen;
    if (Weight* weight = weights.of(id)) weight->readers += environment_.slots[id].readers;
  }
  weights.finish_loading();
}

// If it fails, the weights stay locked until the session is destroyed.
void Session::share(const Session& other, int threads) {
  environment_.weights = other.environment_.weights;
  environment_.is_first = false;
  ++environment_.lock_weights().sessions;
  lay_out(threads);
  environment_.unlock_weights();
}

void Session::lay_out(int threads) {
  if (threads < 1 || threads > kMaxThreads) fail("threads must be from 1 to %d", kMaxThreads);
  Arena& arena = environment_.arena;
  const Weights& weights = *environment_.weights;
  environment_.model = &weights.model();
  environment_.slots = arena.array<Slot>(model().values.size());
  for (size_t id = 0; id < model().values.size(); ++id) {
    environment_.slots[id].foreseen = weights.types[id];
    if (model().values[id].initializer != nullptr)
      environment_.assign(environment_.slots[id], *weights.of(id));
  }
  const model::Graph& graph = model().graph;
  program_ = new (arena.allocate(1, sizeof(Program))) Program(environment_, graph);
  feedable_ = arena.array<opkiln_tensor>(graph.inputs.size() + graph.overridable.size());
  outputs_ = arena.array<opkiln_tensor>(graph.outputs.size());
  describe(graph.inputs, feedable_.data());
  if (weights.may_be_overridden()) {
    describe(graph.overridable, feedable_.data() + graph.inputs.size());
    overrides_ = arena.array<Override>(graph.overridable.size());
  }
  describe(graph.outputs, outputs_.data());
  for (const Role role : {kInput, kOutput}) {
    const std::span<const opkiln_tensor> values = role == kInput ? feedable_ : outputs_;
    for (size_t i = values.size(); i > 0; --i)
      positions_.at(role, values[i - 1].name) = static_cast<uint32_t>(i);
  }
  environment_.own_pool.start(threads, arena);
}

void Session::describe(std::span<const model::ValueId> ids, opkiln_tensor* described) {
  for (const model::ValueId id : ids) {
    const model::Value& value = environment_.model->values[id];
    const char* name = value.name.empty() ? "" : value.name.data();
    Failure failure;
    if (!attempt(failure, [&] { judge_border_type(value.type); }))
      fail("opkiln has no support for '%s', with %s", name, failure.message);
    *described++ = declare_value(name, value.type, environment_.arena);
  }
}

size_t Session::position_of(Role role, const char* name) const {
  const uint32_t position = positions_.find(role, name);
  if (position == 0) fail("the model has no %s '%s'", role == kInput ? "input" : "output", name);
  return position - 1;
}

// What earlier runs hold must not count against the next, so a run that fails under a limit gives back all
// but what its inputs may lie in.
void Session::within_limit(FunctionRef<void()> work) {
  Failure failure;
  environment_.undo = nullptr;
  if (attempt(failure, work)) return;
  environment_.unlock_weights();
  for (const Instruction* undo = environment_.undo; undo != nullptr; undo = undo->next)
    undo->function(undo->state, Privileged::step());
  if (environment_.meter.has_refused) {
    environment_.trim();
    environment_.results->release();
    staged_.release();
  }
  fail_with(failure.message);
}

void Session::bind(std::span<const opkiln_tensor> given, std::span<const int> lent) {
  __atomic_store_n(&environment_.is_cancelled, false, __ATOMIC_RELAXED);
  choose_results(given);
  within_limit([&] { take_inputs(given, lent); });
}

void Session::choose_results(std::span<const opkiln_tensor> given) {
  Arena* other = last_results_ == results_ ? results_ + 1 : results_;
  bool are_fed_back = false;
  for (const opkiln_tensor& value : given) are_fed_back = are_fed_back || may_lie_in(*last_results_, value);
  if (!are_fed_back) other->release();
  environment_.results = are_fed_back ? other : last_results_;
  environment_.results->rewind({});
}

void Session::take_inputs(std::span<const opkiln_tensor> given, std::span<const int> lent) {
  staged_.rewind({});
  const size_t required = inputs().size();
  const std::span<const opkiln_tensor*> values = staged_.array<const opkiln_tensor*>(feedable_.size());
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].name == nullptr && i >= required) fail("the model has only %zu inputs", required);
    const size_t index = given[i].name != nullptr ? position_of(kInput, given[i].name) : i;
    if (values[index] != nullptr) fail("input '%s' is given twice", feedable_[index].name);
    values[index] = &given[i];
    if (index < required) {
      program_->inputs()[index].lent_for =
          lent.empty() || lent[i] < 0 ? model::kAbsent : model().graph.outputs[lent[i]];
    }
  }
  for (size_t i = 0; i < required; ++i) {
    // One that the last plan passed on as an output is widened where the caller can keep it.
    Arena& home = program_->passes_on(i) ? *environment_.results : staged_;
    program_->bind(i, take_in(feedable_[i], values[i], home));
  }
  for (size_t i = required; i < values.size(); ++i) set_override(i - required, values[i]);
  staged_.trim();
}

const opkiln_tensor* Session::compute() {
  Arena& arena = *environment_.results;
  std::span<opkiln_tensor> results;
  within_limit([&] {
    environment_.crew.pool->wake();
    program_->run();
    results = arena.array<opkiln_tensor>(outputs_.size());
    for (size_t i = 0; i < results.size(); ++i) {
      const Tensor& value = program_->output(i);
      const Buffer* buffer = program_->plan().buffer_of(value.data);
      const bool stays =
          buffer != nullptr && (buffer->home >= Buffer::Home::kResults || arena.holds(buffer->address));
      results[i] = let_out(value, outputs_[i].type == OPKILN_OPTIONAL, stays, arena);
      results[i].name = outputs_[i].name;
    }
  });
  arena.trim();
  last_results_ = &arena;
  return results.data();
}

const char* Session::explain() {
  const char* text = nullptr;
  staged_.rewind({});
  Failure failure;
  return attempt(failure, [&] { text = opkiln::explain(program_->plan(), staged_); }) ? text : nullptr;
}

opkiln_memory Session::memory_use() const {
  Weights& weights = *environment_.weights;
  os::lock(weights.mutex);
  const size_t shared = weights.meter.used;
  os::unlock(weights.mutex);
  return {shared, environment_.meter.used, environment_.meter.peak};
}

void Session::trim() {
  environment_.trim();
  staged_.release();
  for (Arena& results : results_) results.release();
  for (const Program::Input& input : program_->inputs()) {
    for (Reservation* cache : input.caches) {
      if (cache != nullptr) cache->release();
    }
  }
}

// An initializer is a weight until a run first overrides it, and a variable from then on.
void Session::set_override(size_t index, const opkiln_tensor* given) {
  require_extra<Extra::kOverrides>();
  Override& state = overrides_[index];
  if (given == nullptr && state.memory == nullptr) return;
  const Tensor value = given != nullptr ? take_in(overridable()[index], given, staged_) : state.initializer;
  Slot& slot = environment_.slots[model().graph.overridable[index]];
  Tensor& current = slot.tensor;
  if (state.memory == nullptr) {
    environment_.pin(slot);
    environment_.unlock_weights();
    state = {current, &environment_.arena.child()};
    slot.weight = nullptr;
    program_->unfold();
  }
  const Tensor before = current;
  current = {};
  state.memory->rewind({});
  current = deep_copy(Privileged::step(), value, *state.memory);
  const bool in_place = current.data == before.data && current.shape == before.shape;
  if (!in_place || current.type != before.type || current.has_strings()) program_->forget();
}

}  // namespace opkiln
