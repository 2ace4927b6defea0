// What a program does for one set of shapes: tasks over buffers.
//
// It grows by stretches. Kernels record one, which ends where a kernel needs the contents of a variable. Only
// then do the passes in passes/ see it, with all its shapes, readers and lifetimes. The last two lower it to
// steps and give its buffers addresses.
#pragma once

#include "runtime/task.h"
#include "runtime/workspace.h"

namespace opkiln {

class Program;

class Plan {
 public:
  // A state between two stretches.
  struct Mark {
    size_t tasks;
    int stretches;
    Workspace::Mark workspace;
    Arena::Mark memory;
  };

  Plan(Program& program, Arena& session) : program(program), memory(session.child()), workspace(session) {}

  // Recording

  Buffer& add_buffer(size_t bytes);
  void add(const Task& task);

  // Null unless the handle points into one of this plan's buffers.
  Buffer* buffer_of(Source<void> handle) const;
  void add_access(Task& task, Source<void> handle, Access::Use use, const Tensor* tensor = nullptr,
                  int input = Access::kNoInput);

  // Runs the passes. `end` is the position of the first node that is not in the stretch. Returns its tasks.
  std::span<Task* const> finish_stretch(int end);

  std::span<Task* const> tasks() const { return tasks_.span(); }
  int stretches() const { return stretches_; }
  Mark mark();
  void rewind(const Mark& mark);

  // For passes

  // Calls a pass, with each buffer's accesses in order.
  void apply(void (*pass)(Plan&));

  // A task that has been merged into another leaves null.
  std::span<Task* const> stretch() const { return tasks().subspan(finished_); }

  // Whether no later stretch reads a buffer, nor the program's caller.
  bool ends_here(const Buffer& buffer) const { return buffer.needed_until < end_; }

  // How the only task that reads a tensor does so, if its buffer exists only in this stretch, and is just one
  // input of that task. Otherwise null.
  const Access* only_read(const Tensor& tensor) const;

  // Records more for a task, as its kernel could. The second is for the last time, when it packs its weights.
  void record(Task& task, FunctionRef<void(Context&)> work);
  void lower(Task& task, FunctionRef<void(Context&)> work);

  void remove(Task& task);

  // Gives a task the place, the steps and the accesses of a later one. The tensor between them is no more.
  void merge(Task& task, Task& follower, const Tensor& between);

  void drop_accesses(Task& task, FunctionRef<bool(const Access&)> is_dropped);

  // Gives a task the accesses that its copies make. Each part counts as an input.
  void access_copies(Task& task);

  // Puts a step before all of a task's own.
  void prepend(Task& task, void (*function)(const void* state, Step step), const void* state);

  Program& program;
  Arena& memory;
  Workspace workspace;

 private:
  void index();

  List<Task*> tasks_;
  size_t finished_ = 0;  // Of the tasks.
  int stretches_ = 0, end_ = 0;
  bool is_indexed_ = false;
};

// passes/pipeline.cc
void run_passes(Plan& plan);

}  // namespace opkiln
