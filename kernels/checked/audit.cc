#include "runtime/audit.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/failure.h"
#include "model/terms.h"
#include "runtime/recorder.h"

namespace opkiln {
namespace {

// As floats of either width, these bytes are NaN.
constexpr char kPoison = '\xff';

// A step that still points into its kernel's frames finds this there.
[[gnu::noinline]] void poison_the_stack() {
  char frames[32 << 10];
  std::memset(frames, kPoison, sizeof frames);
  asm volatile("" : : "r"(frames) : "memory");
}

void protect(char* start, size_t bytes, int rights) {
  require(bytes == 0 || mprotect(start, bytes, rights) == 0, "the checked build cannot lock memory");
}

// Runs `work` with only the pages of the workspace open that `accesses` list.
void run_locked(const Workspace& workspace, const Access* accesses, FunctionRef<void()> work) {
  const Reservation& pages = workspace.pages();
  protect(pages.data(), pages.usable(), PROT_NONE);
  for (const bool writes : {false, true}) {
    for (const Access* access = accesses; access != nullptr; access = access->next_in_task) {
      const Buffer& buffer = *access->buffer;
      if (buffer.home == Buffer::Home::kWorkspace && writes == (access->use != Access::kRead))
        protect(buffer.address, buffer.extent, writes ? PROT_READ | PROT_WRITE : PROT_READ);
    }
  }
  Failure failure;
  const bool ran = attempt(failure, work);
  protect(pages.data(), pages.usable(), PROT_READ | PROT_WRITE);
  if (!ran) fail_with(failure.message);
}

void check_overlaps(const Task& task) {
  for (const Access* write = task.accesses; write != nullptr; write = write->next_in_task) {
    if (write->use == Access::kRead || write->buffer->home != Buffer::Home::kWorkspace) continue;
    for (const Access* other = task.accesses; other != nullptr; other = other->next_in_task) {
      const Buffer &a = *write->buffer, &b = *other->buffer;
      if (&a == &b ||
          !(lies_within(a.address, b.address, b.bytes) || lies_within(b.address, a.address, a.bytes)))
        continue;
      const bool is_in_place = write->use == Access::kWriteInPlace && other->use == Access::kRead &&
                               other->tensor != nullptr && other->tensor->shape == write->tensor->shape &&
                               (write->input == Access::kAnyInput || write->input == other->input);
      if (!is_in_place) fail("contract: what it writes overlaps input %d", other->input);
    }
  }
}

// Of what a task reads outside the workspace, where no page can be locked. Copies may move a cache.
uint64_t checksum_of_inputs(const Task& task) {
  const Buffer* donor = nullptr;
  for (const Access* access = task.accesses; access != nullptr; access = access->next_in_task) {
    if (access->use == Access::kWriteInPlace && access->buffer->donor != nullptr)
      donor = access->buffer->donor;
  }
  uint64_t sum = 0;
  for (const Access* access = task.accesses; access != nullptr; access = access->next_in_task) {
    const Buffer& buffer = *access->buffer;
    if (access->use != Access::kRead || buffer.home == Buffer::Home::kWorkspace || &buffer == donor ||
        task.as<Copies>() != nullptr)
      continue;
    for (const char byte : std::span(buffer.address, buffer.bytes))
      sum = 31 * sum + static_cast<uint8_t>(byte);
  }
  return sum;
}

}  // namespace

size_t Audit::page_size() { return getpagesize(); }

bool Audit::skips(const char* pass) {
  const char* listed = std::getenv("OPKILN_SKIP_PASSES");
  for (std::string_view rest = listed != nullptr ? listed : ""; !rest.empty();) {
    if (model::take_until(rest, ',') == pass) return true;
  }
  return false;
}

void Audit::poison(void* data, size_t bytes) { std::memset(data, kPoison, bytes); }

void Audit::poison(Plan& plan, Task& task, const Buffer& buffer) {
  const auto fill = [](const void* state, Step) {
    const auto& fresh = *static_cast<const Buffer*>(state);
    poison(fresh.address, fresh.bytes);
  };
  if (buffer.donor == nullptr) plan.prepend(task, fill, &buffer);
}

void Audit::check_parameter(Recorder& recorder, const Tensor& tensor) {
  const bool is_variable = tensor.constancy == Constancy::kVariable;
  require(!recorder.notes.is_in_pass || !is_variable, "contract: its effect reads a variable input");
  require(!recorder.notes.has_steps, "contract: it reads a parameter after it has recorded a step");
  recorder.notes.has_guard |= is_variable;
}

void Audit::check_step(Recorder& recorder) {
  require(recorder.notes.is_in_pass || recorder.task.description == nullptr,
          "contract: it records a step after a description");
  recorder.notes.has_steps = true;
}

void Audit::check_packing(Recorder& recorder, const KeptName& name, size_t bytes) {
  Notes& notes = recorder.notes;
  const Operation& operation = recorder.operation;
  notes.has_steps = true;  // It would be one if its inputs were variable, which the next model's may be.
  const auto is_it = [&](const KeptName& other) { return other == name; };
  require(std::none_of(notes.packed.begin(), notes.packed.end(), is_it),
          "contract: it packs two things by one key");
  notes.packed.push(recorder.plan().memory, name);
  const bool is_known = operation.find_kept(name, bytes) != nullptr;
  require(is_known || !operation.has_packed, "contract: what it packs depends on the shapes of its inputs");
}

void Audit::check_outputs(const Recorder& recorder) {
  for (const model::ValueId id : recorder.operation.outputs) {
    const Slot& output = recorder.slot(id);
    require(output.foreseen == kUndefined || output.tensor.type == kUndefined ||
                output.foreseen == output.tensor.type,
            "contract: an output's type is not the one in its signature");
  }
}

void Audit::execute(Program& program, const Task& task, FunctionRef<void()> run) {
  poison_the_stack();
  if (task.accesses == nullptr) return run();
  check_overlaps(task);
  const uint64_t before = checksum_of_inputs(task);
  run_locked(program.plan().workspace, task.accesses, run);
  require(checksum_of_inputs(task) == before, "contract: it writes an input");
}

void Audit::execute_at_once(Recorder& recorder, bool is_constant, FunctionRef<void()> run) {
  if (!is_constant || recorder.notes.has_guard || recorder.is_eager) return run();

  // Without their addresses, the inputs that the node reads are as good as locked.
  List<Location> hidden;
  for (const Access* access = recorder.task.accesses; access != nullptr; access = access->next_in_task) {
    if (access->buffer->home == Buffer::Home::kWorkspace || access->buffer->address == nullptr) continue;
    hidden.push(recorder.plan().memory, {std::exchange(access->buffer->address, nullptr), access->buffer});
  }
  Failure failure;
  const bool ran = attempt(failure, [&] { run_locked(recorder.plan().workspace, nullptr, run); });
  for (const Location& each : hidden)
    static_cast<Buffer*>(const_cast<void*>(each.owner))->address = each.address;
  if (!ran) fail_with(failure.message);
}

}  // namespace opkiln
