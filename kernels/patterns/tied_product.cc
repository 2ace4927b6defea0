// A language model's last product, by the Transpose of the table that it gathers its embeddings from. The
// Gather keeps that table as it is, so a packed copy would double the model's largest weight.
#include <algorithm>

#include "patterns/product.h"
#include "simd/copy.h"
#include "simd/gemm.h"
#include "simd/thin_products.h"

namespace opkiln {
namespace {

constexpr int64_t kLeastElements = 1 << 20;
constexpr int64_t kBlockWords = 96;  // Their rows stay in the cache from one token to the next.

struct TiedProduct {
  void operator()(Step step, int64_t first, int64_t last) const {
    for (; first < last; ++first) {
      const int64_t word = first * kBlockWords, count = std::min(words - word, kBlockWords);
      const float* rows = step.open(table) + word * depth;
      if (packed != nullptr) {
        multiply_swapped(step, rows, count, step.open(logits) + word);
        continue;
      }
      for (int64_t token = 0; token < tokens; ++token) {
        simd::multiply_thinly(step.open(x) + token * depth, rows, 1, depth, depth, count,
                              step.open(logits) + token * words + word);
      }
    }
  }

  // The table is the left side, which is never packed.
  void multiply_swapped(Step step, const float* rows, int64_t count, float* to) const {
    float* block = step.open(blocks) + step.thread() * kBlockWords * tokens;
    simd::multiply(step, {.a = rows,
                          .rows = count,
                          .row_step = 4 * depth,
                          .run_length = depth,
                          .b = step.open(packed),
                          .columns = tokens,
                          .epilogue = {.result = block, .row_stride = tokens}});
    simd::copy_matrix(4, tokens, count, {reinterpret_cast<char*>(to), 4 * words, 4},
                      {reinterpret_cast<char*>(block), 4, 4 * tokens});
  }

  Source<float> x, table;
  Handle<float> logits;
  int64_t tokens, depth, words;
  Handle<float> packed, blocks;  // Null for a few tokens.
};

void multiply(Context& context) {
  const Tensor& x = context.inputs.plain(ProductOf::kA, kFloat);
  const Tensor& table = context.inputs.plain(ProductOf::kB);
  const Matrices matrices = matrices_with(context, table);
  const Tensor& y = context.outputs.make(0, x.type, matrices.result);
  if (y.count() == 0) return;
  const int64_t words = matrices.columns, depth = matrices.depth, tokens = y.count() / words;
  TiedProduct product = {x.as<float>(), table.as<float>(), y.as<float>(), tokens, depth, words};
  if (tokens > simd::kMostThinRows) {
    const int64_t size = simd::packed_size(depth, tokens);
    product.packed = context.memory.temporary<float>(size);
    product.blocks =
        context.memory.temporary<float>(Shape{context.steps.threads(), kBlockWords, tokens}.count());
    context.steps.run([=](Step step) {
      std::memset(step.open(product.packed), 0, size * sizeof(float));
      simd::pack(step.open(product.x), 1, depth, 0, depth, depth, tokens, step.open(product.packed));
    });
  }
  context.steps.run_parallel((words - 1) / kBlockWords + 1, kBlockWords * depth * (tokens / 16 + 1) / 4,
                             product);
}

void find(Match match) {
  ProductOf product;
  if (!match.starts_at("MatMul", 2) || !product.begin(match)) return;
  product.untranspose(match);
  const ValueId id = product.inputs[ProductOf::kB];
  const Tensor* table = match.graph.weight(id);
  if (product.order == Shape{1, 0} && table != nullptr && table->type == kFloat && table->rank() == 2 &&
      table->count() >= kLeastElements && match.graph.is_read_by(id, "Gather"))
    product.replace(match, "TiedMatMul", multiply);
}

}  // namespace

OPKILN_PATTERN(tied_product, "tied embeddings", "speed Gather:float MatMul Transpose", find)

}  // namespace opkiln
