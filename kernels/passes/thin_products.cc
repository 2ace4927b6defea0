// A few rows are multiplied by a variable matrix where that lies, as in attention to a cache.
#include "ops/matrices/thin_product.h"
#include "passes/pass.h"

namespace opkiln {
namespace {

void lower(Context& context, const Description& self) {
  const auto& work = static_cast<const MatricesWork&>(self);
  multiply_unpacked(context, work.matrices, work.stage.epilogue);
}

void choose_all(Plan& plan) {
  for (const Task* task : plan.stretch()) {
    auto* work = task->as<MatricesWork>();
    if (work == nullptr || !is_thin(work->matrices, work->of_b)) continue;
    work->method = "thin product";
    work->lower = lower;
  }
}

}  // namespace

OPKILN_PASS(thin_products, "thin products", "speed *Gemm|*MatMul", choose_all)

}  // namespace opkiln
