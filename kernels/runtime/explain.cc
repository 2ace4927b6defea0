#include "runtime/explain.h"

#include <cstdarg>
#include <cstdio>

#include "runtime/program.h"

namespace opkiln {
namespace {

struct Text {
  [[gnu::format(printf, 2, 3)]] void add(const char* format, ...) {
    char piece[320];
    std::va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(piece, sizeof piece, format, arguments);
    va_end(arguments);
    for (const char* letter = piece; *letter != '\0'; ++letter) letters.push(arena, *letter);
  }

  Arena& arena;
  List<char> letters;
};

void add_output(Text& text, const Access& write) {
  const Buffer& buffer = *write.buffer;
  if (const Tensor* tensor = write.tensor) {
    text.add(" -> %s%s%s", name_of(tensor->type), tensor->shape.text().chars,
             tensor->lies(Layout::kPlain) ? "" : " channels-last");
  } else {
    text.add(" -> %zu bytes", buffer.bytes);
  }
  if (buffer.donor != nullptr) text.add("%s", " in place");
  if (buffer.home == Buffer::Home::kWorkspace) {
    text.add(" at %zu", buffer.offset);
  } else {
    text.add(" as %s", buffer.home == Buffer::Home::kCache ? "a cache" : "a result");
  }
}

void add_task(Text& text, const Task& task) {
  const model::Node& node = *task.operation->node;
  text.add(node.op.empty() ? "outputs" : "%.60s '%.160s'", node.op.data(), node.name.data());
  for (const Task* other = task.fused; other != nullptr; other = other->fused)
    text.add(" + %.60s", other->operation->node->op.data());
  if (task.description != nullptr && task.description->method != nullptr)
    text.add(": %s", task.description->method);

  // Temporaries are needed by no node.
  for (const Access* access = task.accesses; access != nullptr; access = access->next_in_task) {
    if (access->use != Access::kRead && access->buffer->needed_until >= 0) add_output(text, *access);
  }
}

}  // namespace

const char* explain(const Plan& plan, Arena& arena) {
  Text text = {arena};
  int number = 0;
  for (const Task* task : plan.tasks()) {
    text.add("%4d  ", ++number);
    if (task->guard == nullptr) {
      add_task(text, *task);
    } else {
      text.add(task->guard->expected != nullptr ? "guard" : "the rest is planned anew in each run");
    }
    text.add("\n");
  }
  text.add("workspace: %zu bytes\n", plan.workspace.peak());
  text.letters.push(arena, '\0');
  return text.letters.data();
}

}  // namespace opkiln
