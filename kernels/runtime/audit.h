// The checks of a checked build, for the parts of the kernels' contract that no compiler can refuse. A broken
// rule calls `fail`; a step that touches memory which its task does not list ends the program.
//
// checked/audit.cc has the code, and only that build has that file.
#pragma once

#include "runtime/memory.h"
#include "runtime/task.h"

namespace opkiln {

#if defined(OPKILN_CHECKED)
inline constexpr bool kChecked = true;
#else
inline constexpr bool kChecked = false;
#endif

class Plan;
class Program;
class Recorder;

struct Audit {
  // Of one Recorder.
  struct Notes {
    bool is_in_pass, has_steps, has_guard;
    List<KeptName> packed;
  };

  // Each buffer has pages of its own, which can be locked.
  static size_t page_size();

  // Whether the variable OPKILN_SKIP_PASSES lists a pass, between commas.
  static bool skips(const char* pass);

  // Fresh memory is NaN: at once, or whenever a task begins.
  static void poison(void* data, size_t bytes);
  static void poison(Plan& plan, Task& task, const Buffer& buffer);

  // That no step came before a parameter, and none comes after a description.
  static void check_parameter(Recorder& recorder, const Tensor& tensor);
  static void check_step(Recorder& recorder);

  // That the name stands for one thing, which the node's first plan has packed too.
  static void check_packing(Recorder& recorder, const KeptName& name, size_t bytes);

  // That they have the types of the signature.
  static void check_outputs(const Recorder& recorder);

  // Runs a task with the rest of the workspace locked, and checks that it leaves its inputs alone.
  static void execute(Program& program, const Task& task, FunctionRef<void()> run);

  // Runs a step that is in no task. A constant one has no variable but the parameters.
  static void execute_at_once(Recorder& recorder, bool is_constant, FunctionRef<void()> run);
};

}  // namespace opkiln
