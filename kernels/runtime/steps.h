#pragma once

#include "runtime/facet.h"
#include "runtime/sweep.h"

namespace opkiln {

// Records what a node does to contents. Each step runs at once, and again in later runs. It may call `fail`.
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
    const auto call = [](const void* state, Step step) { (*static_cast<const Work*>(state))(step); };
    record(from, call, keep(&work, sizeof work));
  }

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
  const void* keep(const void* data, size_t bytes);
  void record(Constancy from, void (*function)(const void* state, Step step), const void* state);
  void record_parallel(int64_t count, int64_t cost, Step::Body body);
};

}  // namespace opkiln
