#include "runtime/admission.h"

#include "base/failure.h"
#include "base/word_list.h"
#include "runtime/context.h"
#include "types/dispatch.h"

namespace opkiln {
namespace {

Known known_in(const Environment& environment, model::ValueId id) {
  Known known = known_of(environment.model->values[id]);
  if (const ElementType type = environment.slots[id].foreseen; type != kUndefined) known.type = type;
  return known;
}

void judge(const model::Node& node, const Kernel& kernel, Environment& environment) {
  const KernelRecord& record = *kernel.record;
  const auto known = [&](model::ValueId id) { return known_in(environment, id); };
  Verdict verdict(node, record.text(), known, environment.arena);
  Failure failure;
  const Arena::Mark start = environment.arena.mark();
  if (!attempt(failure, [&] { verdict.reach(kernel.classify); })) {
    fail("opkiln has no kernel for this operator with %s", failure.message);
  }
  environment.arena.rewind(start);
  for (Feature feature : verdict.features - record.features - kHints) {
    fail("this library was built without the feature '%s'", name_of(feature));
  }
  for (int i = 0; i < std::ssize(node.outputs); ++i) {
    if (verdict.has_output(i)) environment.slots[node.outputs[i]].foreseen = verdict.output_type(i);
  }
  admit_types(node, record, [&](model::ValueId id) { return known(id).type; });
}

// No type is served, so admit_types refuses all that would change something.
constexpr Declaration kIdleCast{.id = "Cast",
                                .since = 6,
                                .signature = "x -> y:to",
                                .attributes = {"round_mode:string saturate:flag to!:int"},
                                .arguments = {input(0, {})}};
constexpr auto kIdleCastRecord = [] {
  auto record = make_record<bytes_after_head(kIdleCast, {})>(kIdleCast, {});
  record.head.tag = {};  // The server must not find it.
  return record;
}();

}  // namespace

Kernel idle_cast_kernel() {
  return {.record = &kIdleCastRecord.head,
          .prepare = [](Context& context) { context.outputs.forward(0, context.inputs.tensor(0)); }};
}

void fail_at(const model::Node& node, const char* cause) {
  fail("node '%.160s' (%.60s): %s", node.name.data(), node.op.data(), cause);
}

void admit(const model::Node& node, const Kernel& kernel, Environment& environment) {
  Failure failure;
  const bool admitted = attempt(failure, [&] {
    const KernelRecord* record = kernel.record;
    if (record == nullptr || node.version < record->first_version || node.version > record->last_version)
      fail("this library has no kernel for this operator of %s, opset %d", node.domain.data(), node.version);
    judge(node, kernel, environment);
  });
  if (!admitted) fail_at(node, failure.message);
}

void admit_types(const model::Node& node, const KernelRecord& record,
                 FunctionRef<ElementType(model::ValueId)> type_of) {
  if (equals(node.op, "Cast")) {
    const ElementType from = type_of(node.inputs[0]);
    if (from == kUndefined || from == element_type(model::Attributes(node).required<int64_t>("to"))) return;
  }
  Combination types{};
  for (int i = 0; i < kMaxTypeArguments; ++i) {
    const auto ids = record.arguments[i].is_output ? node.outputs : node.inputs;
    const auto index = static_cast<uint8_t>(record.arguments[i].index);
    if (record.arguments[i].index >= 0 && index < ids.size()) types[i] = type_of(ids[index]);
    if (types[i] != kUndefined && !record.served[i].contains(types[i])) fail_excluded(types[i]);
  }
  for (const Combination& combination : record.combinations()) {
    if (serves(combination, types)) return;
  }
  if (record.combination_count == 0) return;
  fail("this library has no kernel for type %s with %s", name_of(types[0]), name_of(types[1]));
}

}  // namespace opkiln
