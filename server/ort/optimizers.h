// What ONNX Runtime's graph optimisers can introduce.
//
// Whether one of them fires depends on shapes, constants, the release and the CPU, and each works on what
// the others leave. So the rules ask only which operators and types are present, and err towards more.
#pragma once

#include <span>
#include <string_view>

#include "server/ort/derivation.h"

namespace opkiln::ort {

// For an .onnx model whose nodes have been expanded.
void add_optimizations(Derivation& derivation);

// For an .ort model: what its saved optimisations produce, and the layout change that is made on loading.
void add_saved_optimizations(Derivation& derivation, std::span<const std::string_view> produced_op_ids);

}  // namespace opkiln::ort
