// A cache is a result that starts with a copy of an input, and that the caller gives as that input in the
// next run. It gets pages of its own with room to grow. When it comes back its rows only move apart, or with
// a fixed size stay where they are.
#include "base/poison.h"
#include "base/privileged.h"
#include "passes/pass.h"
#include "runtime/program.h"

namespace opkiln {
namespace {

// Shorter rows are quicker to copy than to move one by one.
constexpr int64_t kLeastRowBytes = 64;

// Each cache looks at all inputs in each run.
constexpr size_t kMostInputs = 1024;

int inputs_within(const Program& program, const void* start, size_t bytes) {
  int count = 0;
  for (const Program::Input& input : program.inputs())
    count += lies_within(input.buffer.address, start, bytes) ? 1 : 0;
  return count;
}

int inputs_within(const Program& program, const Reservation& pages) {
  return inputs_within(program, pages.data(), pages.usable());
}

bool is_oversized(const Reservation& pages, size_t bytes) {
  return pages.usable() > 4 * bytes + os::kLargestPage;
}

// An input has two sets of pages, as a cache that outgrows one is still read there.
char* memory_for(const Program& program, Program::Input& input, const Buffer& result) {
  char* const past = input.buffer.address;
  const size_t bytes = result.bytes;
  if (input.lent_for == result.border && bytes == input.buffer.bytes &&
      inputs_within(program, past, bytes) == 1)
    return past;
  if (char* memory = program.environment().callers_memory(result)) return memory;
  Reservation *own = nullptr, *unused = nullptr;
  for (Reservation*& pages : input.caches) {
    if (pages == nullptr) pages = &program.environment().arena.reservation();
    const int count = inputs_within(program, *pages);
    if (count == 1 && pages->data() == past && bytes <= pages->size()) own = pages;
    if (count == 0 && unused != nullptr) pages->release();
    if (count == 0 && unused == nullptr) unused = pages;
  }
  if (unused != nullptr && (own != nullptr || bytes > unused->size() || is_oversized(*unused, bytes)))
    unused->release();
  if (own == nullptr) own = unused;
  if (own == nullptr)
    return static_cast<char*>(program.environment().results->allocate_uninitialized(bytes, 1));
  if (own->size() == 0) own->reserve(kHasRoom ? 16 * bytes + (1 << 20) : bytes + bytes / 2, bytes);
  own->grow(bytes);
  unpoison(own->data(), bytes);
  return own->data();
}

// Dense rows of `bytes` each, which go to places `stride` apart.
struct Rows {
  int64_t count, bytes, stride;
};

// None if the copy is not of that kind.
Rows rows_of(const Copy& copy) {
  const auto& [to, from] = copy;
  if (!from.lies(Layout::kPlain)) return {};
  const int64_t whole = from.shape.count() * from.element_size;
  Rows rows = {1, whole, whole};
  for (int axis = from.shape.rank() - 1; axis >= 0; --axis) {
    if (from.shape[axis] == 1) continue;
    if (rows.count == 1 && to.strides[axis] == from.strides[axis]) continue;
    if (rows.count == 1) rows = {1, from.strides[axis], to.strides[axis]};
    if (to.strides[axis] != rows.count * rows.stride) return {};
    rows.count *= from.shape[axis];
  }
  return rows.stride >= rows.bytes && (rows.count == 1 || rows.bytes >= kLeastRowBytes) ? rows : Rows{};
}

void record(Context& context, const Program* program, Program::Input* input, Buffer* result, Rows rows) {
  context.steps.run([=](Step step) {
    const char* from = input->buffer.address;
    char* to = result->address = memory_for(*program, *input, *result);
    const auto move = [&](Step, int64_t first, int64_t last) {
      while (last-- > first) std::memmove(to + last * rows.stride, from + last * rows.bytes, rows.bytes);
    };
    if (to != from) return step.parallel_for(rows.count, rows.bytes / 16 + 1, move);
    if (rows.stride != rows.bytes) move(step, 1, rows.count);
  });
  context.steps.on_failure([=](Step) {
    char* data = result->address;
    for (int64_t row = 1; data == input->buffer.address && row < rows.count; ++row)
      std::memmove(data + row * rows.bytes, data + row * rows.stride, rows.bytes);
  });
}

// Whether a task's first copy is the last that reads an input.
bool is_last_read(const Plan& plan, const Buffer& input, const Task& task) {
  for (const Access* access = task.accesses; access != nullptr; access = access->next_in_task) {
    if (access->buffer == &input && access->input != 0) return false;
  }
  return input.last->task == &task && plan.ends_here(input);
}

void append(Plan& plan, Task& task, Copies& copies) {
  const Copy& first = copies.parts[0];
  const Buffer* past = plan.buffer_of(first.from.data);
  Buffer* present = plan.buffer_of(first.to.data);
  if (past == nullptr || past->home != Buffer::Home::kInput || present == nullptr ||
      present->home != Buffer::Home::kResults || present->first->task != &task ||
      !is_last_read(plan, *past, task) || first.to.data != Privileged::start_of(*present).as<char>()) {
    return;
  }
  const Rows rows = rows_of(first);
  if (rows.count == 0 || static_cast<size_t>(rows.count * rows.bytes) != past->bytes) return;
  present->home = Buffer::Home::kCache;
  present->is_placed = true;
  plan.record(task, [&](Context& context) {
    record(context, &plan.program, &plan.program.inputs()[past->border], present, rows);
  });
  copies.parts = copies.parts.subspan(1);
  copies.method = "append in place";
}

// Those of a longer conversation may never be used again.
void release_idle_pages(const Program& program) {
  for (const Program::Input& input : program.inputs()) {
    for (Reservation* pages : input.caches) {
      if (pages != nullptr && is_oversized(*pages, input.buffer.bytes) && inputs_within(program, *pages) == 0)
        pages->release();
    }
  }
}

void append_all(Plan& plan) {
  if (plan.program.inputs().size() > kMostInputs) return;
  if (plan.stretches() == 0) release_idle_pages(plan.program);
  for (Task* task : plan.stretch()) {
    auto* copies = task->as<Copies>();
    if (copies != nullptr && !copies->parts.empty()) append(plan, *task, *copies);
  }
}

}  // namespace

OPKILN_PASS(append_in_place, "caches in place",
            "speed Concat:cache|Attention|MsGroupQueryAttention|MsMultiHeadAttention", append_all)

}  // namespace opkiln
