#include "runtime/plan.h"

#include <utility>

#include "base/privileged.h"
#include "runtime/context.h"
#include "runtime/recorder.h"

namespace opkiln {

Buffer& Plan::add_buffer(size_t bytes) {
  Buffer& buffer = memory.array<Buffer>(1)[0];
  buffer.owner = this;
  buffer.bytes = bytes;
  buffer.needed_until = -1;
  return buffer;
}

void Plan::add(const Task& task) {
  tasks_.push(program.environment().arena, &memory.make(task));
  if (task.guard != nullptr) finished_ = tasks_.size();
}

Buffer* Plan::buffer_of(Source<void> handle) const {
  Location* location = Privileged::location_of(handle);
  return location != nullptr && location->owner == this ? static_cast<Buffer*>(location) : nullptr;
}

void Plan::add_access(Task& task, Source<void> handle, Access::Use use, const Tensor* tensor, int input) {
  Buffer* buffer = buffer_of(handle);
  if (buffer == nullptr) return;
  // Kernels ask for an input again and again. To list it twice does no harm, so the search is short.
  int recent = 8;
  for (const Access* other = task.accesses; other != nullptr && recent-- > 0; other = other->next_in_task) {
    if (other->buffer == buffer && other->tensor == tensor && other->use == use && other->input == input)
      return;
  }
  task.accesses = &memory.make(Access{buffer, tensor, use, input, &task, task.accesses});
  is_indexed_ = false;
}

void Plan::drop_accesses(Task& task, FunctionRef<bool(const Access&)> is_dropped) {
  for (Access** link = &task.accesses; *link != nullptr;) {
    if (is_dropped(**link)) {
      *link = (*link)->next_in_task;
    } else {
      link = &(*link)->next_in_task;
    }
  }
  is_indexed_ = false;
}

void Plan::access_copies(Task& task) {
  task.accesses = nullptr;
  is_indexed_ = false;
  int input = 0;
  for (const Copy& part : task.as<Copies>()->parts) {
    add_access(task, part.from.data, Access::kRead, nullptr, input++);
    add_access(task, part.to.data, Access::kWrite);
  }
}

std::span<Task* const> Plan::finish_stretch(int end) {
  end_ = end;
  is_indexed_ = false;
  run_passes(*this);
  workspace.commit(end);
  ++stretches_;
  return tasks().subspan(std::exchange(finished_, tasks_.size()));
}

Plan::Mark Plan::mark() { return {tasks_.size(), stretches_, workspace.mark(memory), memory.mark()}; }

void Plan::rewind(const Mark& mark) {
  tasks_.truncate(finished_ = mark.tasks);
  stretches_ = mark.stretches;
  workspace.rewind(mark.workspace);
  memory.rewind(mark.memory);
}

void Plan::apply(void (*pass)(Plan&)) {
  if (!is_indexed_) index();
  pass(*this);
}

void Plan::index() {
  size_t count = finished_;
  for (Task* task : stretch()) {
    if (task == nullptr) continue;
    tasks_[task->index = count++] = task;
    for (Access* access = task->accesses; access != nullptr; access = access->next_in_task)
      access->buffer->first = nullptr;
  }
  tasks_.truncate(count);
  for (Task* task : stretch()) {
    for (Access* access = task->accesses; access != nullptr; access = access->next_in_task) {
      Buffer& buffer = *access->buffer;
      access->task = task;
      access->next_to_buffer = nullptr;
      (buffer.first != nullptr ? buffer.last->next_to_buffer : buffer.first) = access;
      buffer.last = access;
    }
  }
  is_indexed_ = true;
}

const Access* Plan::only_read(const Tensor& tensor) const {
  const Buffer* buffer = buffer_of(tensor.data);
  if (buffer == nullptr || buffer->is_placed || !ends_here(*buffer)) return nullptr;
  const Access* read = buffer->first->next_to_buffer;
  for (const Access* other = read; other != nullptr; other = other->next_to_buffer) {
    if (other->task != read->task || other->input != read->input || other->input < 0) return nullptr;
  }
  return read;
}

void Plan::record(Task& task, FunctionRef<void(Context&)> work) {
  Recorder recorder(program, task);
  Context context(recorder);
  work(context);
  program.environment().unlock_weights();
}

void Plan::lower(Task& task, FunctionRef<void(Context&)> work) {
  record(task, work);
  Recorder(program, task).return_loans();
  program.environment().unlock_weights();
}

void Plan::remove(Task& task) {
  tasks_[task.index] = nullptr;
  is_indexed_ = false;
}

void Plan::merge(Task& task, Task& follower, const Tensor& between) {
  Access** end = &task.accesses;
  while (*end != nullptr) end = &(*end)->next_in_task;
  for (Access* access = *end = follower.accesses; access != nullptr; access = access->next_in_task) {
    access->task = &task;
    access->input = Access::kNoInput;
    if (access->use == Access::kWriteInPlace) access->use = Access::kWrite;
  }
  drop_accesses(task,
                [buffer = buffer_of(between.data)](const Access& access) { return access.buffer == buffer; });
  if (follower.steps != nullptr) {
    task.append(*follower.steps);
    task.last_step = follower.last_step;
  }

  Task** last = &task.fused;
  while (*last != nullptr) last = &(*last)->fused;
  *last = &follower;
  remove(task);
  tasks_[task.index = follower.index] = &task;
}

void Plan::prepend(Task& task, void (*function)(const void*, Step), const void* state) {
  task.steps = &memory.make(Instruction{function, state, task.steps});
  if (task.last_step == nullptr) task.last_step = task.steps;
}

}  // namespace opkiln
