// What this build holds. Its source is the one file that sees the whole type header.
#pragma once

#include "base/arena.h"
#include "model/model.h"
#include "runtime/effect.h"
#include "selection/record.h"

namespace opkiln {

struct Context;
struct Environment;
struct Operation;

struct Kernel {
  const KernelRecord* record;
  Verdict::Classifier classify;
  void (*prepare)(Context&);
  Effect (*effect)(Context&, int fed_input);  // Null if no other kernel can take the node over.
};

// Null if the library lacks the operator.
const Kernel* find_kernel(std::string_view domain, std::string_view op);

// Applies the library's patterns; see Rewriter::apply.
void rewrite(Environment& environment, const model::Graph& graph, List<Operation>& operations);

// Calls `fail` if the file is malformed, or if the reader of its format was left out.
const model::Model& read_model(model::Bytes file, Arena& arena, Arena& scratch);

}  // namespace opkiln
