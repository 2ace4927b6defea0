#pragma once

#include "runtime/description.h"
#include "runtime/facet.h"
#include "runtime/sweep.h"

namespace opkiln {

// Records what a node does to contents. Its steps run in each run, and may call `fail`.
class Steps : Facet {
 public:
  using Facet::Facet;

  // Calls `work(Step)`.
  template <Lasting Work>
  void run(const Work& work) {
    run_on_change(Constancy::kVariable, work);
  }

  // The same, but only once if `from`, the constancy of all that the work opens, allows.
  template <Lasting Work>
  void run_on_change(Constancy from, const Work& work) {
    record(from, call<Work>, keep(&work, sizeof work));
  }

  // From this step on, a run that fails calls `undo(Step)`. For steps that change one of the model's inputs.
  template <Lasting Undo>
  void on_failure(const Undo& undo) {
    on_failure(call<Undo>, keep(&undo, sizeof undo));
  }

  // Records heavy work as a Description, after all of the node's other steps.
  template <class Work>
  requires std::is_base_of_v<Description, Work> && std::is_trivially_copyable_v<Work>
  void describe(const Work& work) {
    record(*static_cast<Work*>(const_cast<void*>(keep(&work, sizeof work))));
  }

  // Records copies from inputs to one output or temporary, before all of the node's other steps. The parts
  // must be in a table.
  void describe_copies(std::span<Copy> parts);
  void describe_copy(const View& to, const View& from);

  // Calls `body(Step, first, last)` on several threads; see Step::parallel_for.
  template <Lasting Body>
  void run_parallel(int64_t count, int64_t cost, const Body& body) {
    record_parallel(count, cost, *static_cast<const Body*>(keep(&body, sizeof body)));
  }
  int threads() const;

  // `cost` is per element, in units of a float addition.
  void sweep(const Sweep& sweep, int cost = 1);
  void copy(const View& to, const View& from);

  // Zeroes memory, or sets each element to the one at `element`.
  void clear(const View& to);
  void fill(const View& to, Source<void> element) { copy(to, view_of(element, to.element_size, {})); }

 private:
  template <class Work>
  static void call(const void* state, Step step) {
    (*static_cast<const Work*>(state))(step);
  }

  void on_failure(void (*function)(const void* state, Step step), const void* state);
  void record(Description& description);
  const void* keep(const void* data, size_t bytes);
  void record(Constancy from, void (*function)(const void* state, Step step), const void* state);
  void record_parallel(int64_t count, int64_t cost, Step::Body body);
};

}  // namespace opkiln
