#include "runtime/registry.h"

#include "base/extras.h"
#include "base/failure.h"
#include "base/word_list.h"
#include "model/channel_blocks.h"
#include "model/reader.h"
#include "runtime/admission.h"
#include "runtime/custom.h"
#include "runtime/rewriter.h"

#define OPKILN_APPLY(pass)
#define OPKILN_ALLOW_TYPES(...)
#define OPKILN_ALLOW_COMBINATION(...)
#define OPKILN_ALLOW_FEATURES(...)

namespace opkiln {

#define OPKILN_READ(format)
#define OPKILN_KEEP(kernel) void offer_##kernel(KernelSearch&);
#define OPKILN_REWRITE(pattern) void pattern##_pattern(Rewriter&, const model::Node&);
#include "opkiln_selection.h"
#undef OPKILN_KEEP
#undef OPKILN_REWRITE

namespace {

constexpr Rewriter::Pattern kPatterns[] = {
#define OPKILN_KEEP(kernel)
#define OPKILN_REWRITE(pattern) pattern##_pattern,
#include "opkiln_selection.h"
#undef OPKILN_KEEP
#undef OPKILN_REWRITE
#define OPKILN_REWRITE(pattern)
    nullptr};

constexpr bool kHasBlockedKernels = [] {
  bool found = false;
#define OPKILN_KEEP(kernel) found |= std::string_view(#kernel).starts_with("Nchwc");
#include "opkiln_selection.h"
#undef OPKILN_KEEP
  return found;
}();

}  // namespace

extern constexpr ReadersRecord kReaders = [] {
  ReadersRecord readers = {.tag = kReadersTag,
                           .revision = kRevision,
                           .has_custom_operators = kHasCustomOperators,
                           .omitted = kOmitted};
#undef OPKILN_READ
#define OPKILN_READ(format) readers.format = true;
#define OPKILN_KEEP(kernel)
#include "opkiln_selection.h"
#undef OPKILN_KEEP
#undef OPKILN_READ
  return readers;
}();

void KernelSearch::offer(const KernelRecord& record, Verdict::Classifier classify, void (*prepare)(Context&),
                         Effect (*effect)(Context&, int)) {
  if (record.op() == node.op && equals(node.domain, kDomains[record.domain].name))
    found = {&record, classify, prepare, effect};
}

Kernel find_kernel(const model::Node& node) {
  KernelSearch search = {node};
#define OPKILN_READ(format)
#define OPKILN_KEEP(kernel) offer_##kernel(search);
#include "opkiln_selection.h"
  const bool lacks_cast =
      search.found.record == nullptr && equals(node.op, "Cast") && equals(node.domain, "ai.onnx");
  return lacks_cast ? idle_cast_kernel() : search.found;
}

void rewrite([[maybe_unused]] Environment& environment, [[maybe_unused]] const model::Graph& graph,
             [[maybe_unused]] List<Operation>& operations) {
  constexpr size_t kCount = std::size(kPatterns) - 1;
  if constexpr (kCount > 0) Rewriter::apply({kPatterns, kCount}, environment, graph, operations);
}

const model::Model& read_model(model::Bytes file, [[maybe_unused]] Arena& arena,
                               [[maybe_unused]] Arena& scratch) {
  asm("" : : "r"(&kReaders));  // So that any linker keeps it, for the server to find.
  const bool is_ort = model::format_of(file) == model::Format::kOrt;
  const model::Model* model = nullptr;
  if constexpr (kReaders.ort) model = is_ort ? &model::read_ort(file, arena, scratch) : model;
  if constexpr (kReaders.onnx) model = is_ort ? model : &model::read_onnx(file, arena, scratch);
  if (model == nullptr)
    fail("this library was built without the reader of %s files", is_ort ? ".ort" : ".onnx");
  if constexpr (kHasBlockedKernels) model::mark_channel_blocks(*model, arena);
  return *model;
}

}  // namespace opkiln
