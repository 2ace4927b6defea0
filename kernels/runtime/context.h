// What a kernel sees of its node while the graph is traced (program.h).
//
// A kernel is one function that checks its inputs, sizes its outputs and records steps. The steps alone are
// repeated in later runs, so the function may look at an input's shape and address, but at its contents only
// through read(). Addresses are final: a step captures them by value. Bad input calls `fail`.
#pragma once

#include <initializer_list>

#include "model/attributes.h"
#include "runtime/program.h"
#include "runtime/sweep.h"

namespace opkiln {

class Context : public model::Attributes {
 public:
  // Compare it with the opset in which a behaviour began: `version() >= 13`.
  int version() const { return operation_.node->version; }
  const model::Node& node() const { return *operation_.node; }

  // Inputs. An absent one calls `fail`. The first three convert the layout if they have to.

  const Tensor& input(int index) { return input(index, Layout::kPlain); }
  const Tensor& input(int index, Layout layout);
  const Tensor& plain_value(int index);  // It may also be a sequence or an empty optional.
  const Tensor& input_as_it_lies(int index) const;
  const Tensor& value(int index) const;  // Of any kind, as it lies.
  int input_count() const { return static_cast<int>(operation_.node->inputs.size()); }
  bool has_input(int index) const;

  // input(), which must be of the given type, or stored alike.
  const Tensor& input(int index, ElementType type);

  // Inputs that are parameters, such as shapes, axes and scales. If they change, the node is prepared again.
  // Read them before recording a step.

  const Tensor& read(int index);
  std::span<const int64_t> read_integers(int index);
  int64_t read_integer(int index);  // These two want a single element.
  double read_number(int index);

  // For the many parameters that were an attribute once and are an input now. Empty if it is neither.
  std::span<const int64_t> integers(const char* attribute, int input_index);

  // A tensor attribute; null if it is absent.
  const Tensor* tensor_attribute(const char* name);

  // For a kernel whose output shapes depend on its data. Afterwards it may use all contents directly and
  // need not record steps, as it and the nodes after it are traced in every run.
  void prepare_every_run();

  // For a kernel that uses only its inputs' shapes: its outputs are constants, which it fills directly.
  void ignore_contents();

  // Outputs. Their memory is not cleared. One that the node leaves out is written and thrown away.

  const Tensor& output(int index, ElementType type, const Shape& shape, Layout layout = Layout::kPlain);
  int output_count() const { return static_cast<int>(operation_.outputs.size()); }
  bool has_output(int index) const;

  // As output(), but in the memory of an input of the same shape and layout, if one is not needed any more.
  // For kernels that read each element before they write the one in its place.
  const Tensor& output_in_place(int index, ElementType type, const Shape& shape,
                                Layout layout = Layout::kPlain);

  // Makes an input the output, without a copy. `value` may differ from it in shape, layout and offset.
  void forward(int index, const Tensor& value);

  // A sequence whose items the kernel sets: to those of another sequence, or to tensors in scratch().
  std::span<Tensor> output_sequence(int index, ElementType type, int64_t length);

  // Steps. Each runs at once, and again in later runs. It may call `fail`, but only on its own thread.

  template <class Step>
  void run(const Step& step) {
    record([](const void* state) { (*static_cast<const Step*>(state))(); }, &keep(step));
  }

  // Calls `body(first, last)` on several threads; see ThreadPool::parallel_for.
  template <class Body>
  void run_parallel(int64_t count, int64_t cost, const Body& body) {
    record_parallel(count, cost, keep(body));
  }

  // `cost` is per element, in units of a float addition.
  void run(const Sweep& sweep, int cost = 1);
  void copy(const View& to, const View& from) { run(Sweep::copy(to, from)); }

  // Zeroes memory, or sets each element to the one at `element`.
  void clear(const View& to);
  void fill(const View& to, const void* element) { copy(to, view_of(element, to.element_size, {})); }

  ThreadPool& pool() const { return program_.environment_.pool; }

  // Memory.

  // Zeroed once, and the node's own for as long as its steps exist.
  template <class T>
  T* scratch(int64_t count) {
    return arena().array<T>(count).data();
  }
  template <class T>
  const T& keep(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    return *static_cast<const T*>(keep_bytes(&value, sizeof value));
  }
  Arena& arena() const;

  // Shared with other nodes: it holds garbage whenever this node's steps begin.
  template <class T>
  T* temporary(int64_t count) {
    return static_cast<T*>(temporary(count, sizeof(T)));
  }
  void* temporary(int64_t count, size_t element_size);

  // Zeroed memory that `compute(T*)` fills from inputs, such as packed weights, as rarely as the constancy of
  // those inputs allows. `key` tells apart all that one node derives, in any trace.
  template <class T, class Compute>
  const T* derive(Constancy from, uint64_t key, int64_t count, const Compute& compute) {
    bool fresh = false;
    T* data = static_cast<T*>(derived_memory(from, key, count, sizeof(T), fresh));
    if (from == Constancy::kVariable) {
      run([=] { compute(data); });
    } else if (fresh) {
      compute(data);
    }
    return data;
  }

  // Zeroed at first, and kept from run to run for the whole session.
  template <class T>
  T& state() {
    bool fresh = false;
    return *static_cast<T*>(derived_memory(Constancy::kWeight, Operation::kStateKey, 1, sizeof(T), fresh));
  }
  Arena& session_arena() const { return program_.environment_.arena; }

  // The body of a Loop or the like, with no trace yet. It sees the values that it captures.
  Program& subgraph(const char* attribute);

  // Fusion: a kernel may compute the nodes after it along with its own.

  // The node that alone reads output 0, if there is one and all its other inputs are ready.
  struct Follower;
  Follower follower(ElementType type) const;

  // From now on the follower's outputs are this node's, and follower() gives the one after it.
  void absorb(const Follower& follower);

 private:
  friend class Program;

  Context(Program& program, Operation& operation, int position);

  Constancy constancy() const { return constancy_; }
  void admit_types() const;
  void finish();

  Slot& input_slot(int index) const;
  const Tensor& define(int index, Tensor value);
  void allocate(Tensor& tensor, int busy_until);
  void guard(const void* watched, size_t bytes);
  void record(void (*function)(const void*), const void* state);
  void record_parallel(int64_t count, int64_t cost, ThreadPool::Body body);
  const void* keep_bytes(const void* data, size_t bytes);
  void* kept(uint64_t key) const;
  void* derived_memory(Constancy from, uint64_t key, int64_t count, size_t element_size, bool& fresh);

  Program& program_;
  Operation& operation_;
  Operation* last_;  // Whose outputs are being made: operation_, or the last one absorbed.
  int position_;
  Constancy constancy_ = Constancy::kWeight;  // Of the outputs.
};

struct Context::Follower {
  const model::Node* node = nullptr;  // Null if there is none.
  int position = 0;
  int fed_input = 0;             // Which of its inputs this node feeds.
  const Tensor* inputs[5] = {};  // The others, as they lie; null where absent.

  bool is(std::string_view op) const { return node != nullptr && node->op == op; }
};

}  // namespace opkiln
