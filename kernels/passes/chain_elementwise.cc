// Neighbouring elementwise tasks of one shape run as one loop over tiles, each with its own kernel's code.
// What passes between them stays in the first-level cache, and never exists as a whole.
#include <algorithm>
#include <utility>

#include "ops/elementwise/elementwise_work.h"
#include "passes/pass.h"

namespace opkiln {
namespace {

constexpr int kMostLinks = 16;
constexpr int64_t kTileElements = 1024, kTileBytes = 8 * kTileElements;

// Smaller tensors are in that cache anyway, and smaller tiles would not repay their calls.
constexpr int64_t kLeastElements = 16 * kTileElements, kLeastTileElements = kTileElements / 4;

struct Chain : Description {
  struct Link {
    const ElementwiseWork* work;
    Shape steps[kMaxOperands];  // Along `sizes`.
    int tiles[kMaxOperands];    // Which holds the operand, from 1; or 0 if it lies in its tensor.
  };

  [[gnu::flatten]] void run_link(Step step, const Link& link, const Shape& corner, char* memory) const {
    Plane plane = {.rows = std::min(tile[1], sizes[1] - corner[1]),
                   .columns = std::min(tile[0], sizes[0] - corner[0]),
                   .parameters = link.work->parameters};
    bool is_one_row = true;
    for (size_t i = 0; i < link.work->operands.size(); ++i) {
      const View& view = link.work->operands[i];
      Plane::Operand& operand = plane.operands[i];
      operand = {memory + (link.tiles[i] - 1) * kTileBytes, plane.columns * view.element_size,
                 view.element_size};
      if (link.tiles[i] != 0) continue;
      const Shape& steps = link.steps[i];
      operand = {step.open(view.data), steps[1], steps[0]};
      for (int axis = 0; axis < corner.rank(); ++axis) operand.data += corner[axis] * steps[axis];
      is_one_row &= steps[1] == plane.columns * steps[0];
    }
    if (is_one_row) plane.columns *= std::exchange(plane.rows, 1);
    link.work->function(plane);
  }

  static void record(Context& context, const Description& self) {
    const auto* chain = static_cast<const Chain*>(&self);
    Shape tile = chain->tile, counts = chain->sizes;
    for (const int axis : {0, 1}) counts[axis] = (counts[axis] - 1) / tile[axis] + 1;
    const int64_t bytes = chain->tiles * kTileBytes;
    const Handle<char> memory = context.memory.temporary<char>(context.steps.threads() * bytes);
    context.steps.run_parallel(
        counts.count(), chain->cost * tile.count() / 2, [=](Step step, int64_t first, int64_t last) {
          for (Shape corner = tile; first < last; ++first) {
            for (int64_t axis = 0, rest = first; axis < corner.rank(); rest /= counts[axis++])
              corner[axis] = rest % counts[axis] * tile[axis];
            for (const Link& link : chain->links)
              chain->run_link(step, link, corner, step.open(memory) + step.thread() * bytes);
          }
        });
  }

  std::span<Link> links;
  Shape sizes;  // Innermost first: at least two axes, and as few as all the operands allow.
  Shape tile;   // Along the same axes.
  int tiles, cost;
};

const ElementwiseWork& work_of(const Task* task) { return *task->as<ElementwiseWork>(); }

// A task may read what those before it make only as they write it.
bool may_follow(const Plan& plan, std::span<Task* const> before, const Task& task) {
  const auto* work = task.as<ElementwiseWork>();
  if (work == nullptr || task.steps != nullptr) return false;
  const View &result = work->operands[0], &first = work_of(before[0]).operands[0];
  bool fits = result.shape == first.shape && result.lies(Layout::kPlain) == first.lies(Layout::kPlain);
  for (const Task* other : before) {
    const View& made = work_of(other).operands[0];
    for (const View& operand : work->operands)
      fits &= plan.buffer_of(operand.data) != plan.buffer_of(made.data) || operand == made;
  }
  return fits;
}

void merge_axes(Chain& chain) {
  const View& result = chain.links[0].work->operands[0];
  Shape order;
  for (int axis = 0; axis < result.shape.rank(); ++axis) order.insert(0, axis);
  if (!result.lies(Layout::kPlain)) order.move(order.rank() - 2, 0);
  for (const int64_t axis : order) {
    if (result.shape[axis] == 1) continue;
    const int last = chain.sizes.rank() - 1;
    bool continues = last >= 0;
    for (Chain::Link& link : chain.links) {
      for (Shape* steps = link.steps; const View& operand : link.work->operands) {
        (*steps)[last + 1] = operand.broadcast_stride(result.shape, axis);
        continues = continues && (*steps)[last + 1] == (*steps)[last] * chain.sizes[last];
        ++steps;
      }
    }
    continues ? void(chain.sizes[last] *= result.shape[axis]) : chain.sizes.push(result.shape[axis]);
  }
  if (chain.sizes.rank() == 1) chain.sizes.push(1);
  chain.tile = Shape::filled(chain.sizes.rank(), 1);
  chain.tile[0] = std::min(chain.sizes[0], kTileElements);
  chain.tile[1] = std::min(chain.sizes[1], kTileElements / chain.tile[0]);
}

// Gives a tile to each result that only these tasks read. A tile is free again after its last reader.
void assign_tiles(const Plan& plan, std::span<Task* const> tasks, Chain& chain) {
  size_t busy_until[kMostLinks + 1] = {};
  for (size_t i = 0; i < tasks.size(); ++i) {
    const View& made = chain.links[i].work->operands[0];
    const Buffer& buffer = *plan.buffer_of(made.data);
    if (!plan.ends_here(buffer) || buffer.last->task->index > tasks.back()->index || made.element_size > 8)
      continue;
    int tile = 1;
    while (busy_until[tile] > tasks[i]->index) ++tile;
    busy_until[tile] = buffer.last->task->index + 1;
    chain.tiles = std::max(chain.tiles, tile);
    for (Chain::Link& link : chain.links) {
      for (int* own = link.tiles; const View& operand : link.work->operands) {
        if (operand.data == made.data) *own = tile;
        ++own;
      }
    }
  }
}

bool fuse(Plan& plan, std::span<Task* const> tasks) {
  Chain& chain = plan.memory.make(Chain{{Description::Kind::kOther, "one loop", Chain::record},
                                        plan.memory.array<Chain::Link>(tasks.size())});
  for (size_t i = 0; i < tasks.size(); ++i) chain.cost += (chain.links[i].work = &work_of(tasks[i]))->cost;
  merge_axes(chain);
  assign_tiles(plan, tasks, chain);
  if (chain.tiles == 0 || chain.tile.count() < kLeastTileElements) return false;

  // Only the last link writes after all have read.
  Task& first = *tasks[0];
  Access* last_write = nullptr;
  for (Access* access = tasks.back()->accesses; access != nullptr; access = access->next_in_task) {
    if (access->use == Access::kWriteInPlace) last_write = access;
  }
  for (Access* access = first.accesses; access != nullptr; access = access->next_in_task) {
    if (access->use == Access::kWriteInPlace) access->use = Access::kWrite;
  }
  for (Task* task : tasks.subspan(1)) plan.merge(first, *task, {});
  if (last_write != nullptr) last_write->use = Access::kWriteInPlace, last_write->input = Access::kAnyInput;
  for (const Chain::Link& link : chain.links) {
    const Buffer* made = plan.buffer_of(link.work->operands[0].data);
    plan.drop_accesses(first, [&](const Access& access) {
      return access.buffer == made && (link.tiles[0] != 0 || access.use == Access::kRead);
    });
  }
  first.description = &chain;
  return true;
}

void chain_all(Plan& plan) {
  for (std::span<Task* const> rest = plan.stretch(); !rest.empty();) {
    const auto* work = rest[0]->as<ElementwiseWork>();
    size_t count = 1;
    if (work != nullptr && work->operands[0].shape.count() >= kLeastElements) {
      while (count < kMostLinks && count < rest.size() && may_follow(plan, rest.first(count), *rest[count]))
        ++count;
    }
    while (count > 1 && !fuse(plan, rest.first(count))) --count;
    rest = rest.subspan(count);
  }
}

}  // namespace

OPKILN_PASS(chain_elementwise, "elementwise chains",
            "speed Mul|Div|QuantizeLinear Tanh|Sigmoid|Erf|Sin|Cos|Log|Softplus|Pow|Abs|Max|Min|Where|Hard*",
            chain_all)

}  // namespace opkiln
