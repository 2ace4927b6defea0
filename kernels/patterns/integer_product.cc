// A MatMulInteger takes over the Cast and the Mul after it only if the scale is ready by then. Quantisers
// also write the node that makes the scale between them, so this moves the product behind that.
#include "patterns/match.h"

namespace opkiln {
namespace {

void find(Match match) {
  if (!match.starts_at("MatMulInteger", match.start.inputs.size())) return;
  const model::Node* cast = match.reader(match.start.outputs[0], "Cast", 1);
  if (cast != nullptr && match.reader(cast->outputs[0], "Mul", 2) != nullptr) match.replace({});
}

}  // namespace

OPKILN_PATTERN(integer_product, "scaled integer products", "MatMulInteger Cast Mul", find)

}  // namespace opkiln
