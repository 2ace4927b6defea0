#include "api/session.h"

#include "api/border.h"
#include "base/extras.h"
#include "base/failure.h"
#include "base/untraced.h"
#include "os/os.h"
#include "runtime/mapped_file.h"
#include "runtime/weights.h"
#include "types/raw.h"

namespace opkiln {
namespace {

constexpr int kMaxThreads = 256;

// A caller's tensor, on its way to Program::feed.
struct Feed {
  const opkiln_tensor* given;
  Tensor tensor;  // Unset unless it is one that is stored as it is.
  int output;
  bool stays;
};

}  // namespace

Session::~Session() {
  Weights* weights = environment_.weights;
  if (weights == nullptr) return;
  const bool is_last = --environment_.lock_weights().sessions == 0;
  environment_.unlock_weights();
  if (!is_last) return;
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
  environment_.pool.start(threads, arena);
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

// What earlier runs hold must not count against the next, so a run that fails under a limit gives it all
// back.
void Session::within_limit(FunctionRef<void()> work) {
  Failure failure;
  if (attempt(failure, work)) return;
  environment_.unlock_weights();
  if (environment_.meter.has_refused) trim();
  fail_with(failure.message);
}

void Session::bind(std::span<const opkiln_tensor> given, std::span<const int> lent) {
  within_limit([&] { take_inputs(given, lent); });
}

void Session::take_inputs(std::span<const opkiln_tensor> given, std::span<const int> lent) {
  staged_.rewind({});
  const size_t required = inputs().size();
  const std::span<Feed> feeds = staged_.array<Feed>(feedable_.size());
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].name == nullptr && i >= required) fail("the model has only %zu inputs", required);
    const size_t index = given[i].name != nullptr ? position_of(given[i].name) : i;
    if (feeds[index].given != nullptr) fail("input '%s' is given twice", feedable_[index].name);
    feeds[index].given = &given[i];
    feeds[index].output = lent.empty() ? -1 : lent[i];
  }

  bool is_reshaped = false;
  for (size_t i = 0; i < required; ++i) {
    Feed& feed = feeds[i];
    if (!is_fed(i, feed.given)) continue;
    Tensor& tensor = feed.tensor = check_tensor(feedable_[i], *feed.given);
    tensor.data = const_cast<void*>(feed.given->data);
    is_reshaped |= program_->reshapes(i, tensor);
    feed.stays = !is_last_result(feed.given->data);
    // Another input's cache changes as soon as that input is set.
    if (!feed.stays && !program_->comes_back(i, tensor) && program_->holds_as_input(feed.given->data))
      tensor = deep_copy(Untraced::step(), tensor, staged_);
  }
  for (size_t i = required; built_with(Extra::kOverrides) && i < feeds.size(); ++i)
    set_override(i - required, feeds[i].given);
  for (size_t i = 0; i < required; ++i) {
    if (feeds[i].tensor.kind == Tensor::Kind::kUnset) set_input(i, feeds[i].given);
  }
  for (size_t i = 0; i < required; ++i) {
    const Feed& feed = feeds[i];
    if (built_with(Extra::kFastPaths) && feed.tensor.kind != Tensor::Kind::kUnset)
      program_->feed(i, feed.tensor, {is_reshaped, feed.stays, feed.output});
  }
  staged_.trim();
}

bool Session::is_fed(size_t index, const opkiln_tensor* given) const {
  if (!built_with(Extra::kFastPaths) || given == nullptr || holds_values(feedable_[index])) return false;
  const ElementType type = element_type(given->type);
  return stored_as(type) == type && type != kBool && type != kString;
}

bool Session::is_last_result(const void* data) const {
  bool found = false;
  for (const opkiln_tensor& result : last_results_) {
    // The items of a sequence lie anywhere.
    found |= holds_values(result) ||
             reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(result.data) < result.bytes;
  }
  return found;
}

const opkiln_tensor* Session::compute() {
  within_limit([&] {
    environment_.pool.wake();
    program_->run();
    last_results_ = {};
    results_.rewind({});
    const std::span<opkiln_tensor> results = results_.array<opkiln_tensor>(outputs_.size());
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = let_out(program_->output(i), outputs_[i].type == OPKILN_OPTIONAL, results_);
      results[i].name = outputs_[i].name;
    }
    results_.trim();
    last_results_ = results;
  });
  return last_results_.data();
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
  results_.release();
  last_results_ = {};
}

size_t Session::position_of(const char* input_name) const {
  for (size_t i = 0; i < feedable_.size(); ++i) {
    if (std::strcmp(feedable_[i].name, input_name) == 0) return i;
  }
  fail("the model has no input '%s'", input_name);
}

void Session::set_input(size_t index, const opkiln_tensor* given) {
  const opkiln_tensor& declared = feedable_[index];
  const bool is_flat = given != nullptr && !holds_values(declared) && given->type != OPKILN_STRING;
  if (!is_flat && (built_with(Extra::kContainers) || built_with(Extra::kStrings)))
    return program_->set_input(Untraced::step(), index, take_in(declared, given, staged_));
  if (given == nullptr) fail_missing(declared);
  const Tensor tensor = check_tensor(declared, *given);
  widen(tensor.type, given->data, tensor.count(),
        Untraced::open(program_->prepare_input(index, tensor.type, tensor.shape).data));
}

// An initializer is a weight until a run first overrides it, and a variable from then on.
void Session::set_override(size_t index, const opkiln_tensor* given) {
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
  current = deep_copy(Untraced::step(), value, *state.memory);
  const bool in_place = current.data == before.data && current.shape == before.shape;
  if (!in_place || current.type != before.type || current.has_strings()) program_->forget();
}

}  // namespace opkiln
