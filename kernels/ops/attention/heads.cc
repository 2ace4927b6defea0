#include "ops/attention/heads.h"

#include "base/failure.h"
#include "base/vectorize.h"

namespace opkiln {

View heads_of(const View& tensor, int64_t heads) {
  if (tensor.shape.rank() == 4) return tensor;
  if (tensor.shape.rank() != 3 || heads <= 0 || tensor.shape[2] % heads != 0) {
    fail("shape %s does not split into %lld heads", tensor.shape.text().chars, static_cast<long long>(heads));
  }
  View split = tensor;
  split.shape[2] /= heads;
  split.shape.insert(1, heads);
  split.strides.insert(1, split.shape[3] * tensor.element_size);
  return split;
}

void append_tokens(Context& context, const View& present, const View& past, const View& fresh) {
  const int64_t before = present.shape[2] - fresh.shape[2];
  if (past.data != nullptr) {
    const View earlier = present.slice(2, 0, before);
    if (past.shape != earlier.shape) {
      fail("the past has shape %s, not %s", past.shape.text().chars, earlier.shape.text().chars);
    }
    context.steps.describe_copy(earlier, past);
  }
  context.steps.copy(present.slice(2, before, fresh.shape[2]), fresh);
}

View past_of(Context& context, int index, ElementType type) {
  if (!context.inputs.has(index)) return {};
  const Tensor& past = context.inputs.to_copy(index);
  if (stored_as(past.type) != stored_as(type))
    fail("input %d is %s, not %s", index, name_of(past.type), name_of(type));
  return past.view();
}

View extend_cache(Context& context, int past_input, int present_output, ElementType type, const View& fresh) {
  if (!context.inputs.has(past_input) && !context.outputs.has(present_output)) return fresh;
  const View past = past_of(context, past_input, kFloat);
  Shape shape = fresh.shape;
  if (past.shape.rank() == 4) shape[2] += past.shape[2];
  const View present = context.outputs.make(present_output, type, shape).view();
  append_tokens(context, present, past, fresh);
  return present;
}

View bias_of_mask(Context& context, const Tensor& mask, float hidden, bool marks_hidden) {
  const Handle<float> bias = context.memory.temporary<float>(mask.count());
  context.steps.run([=, count = mask.count()](Step step) OPKILN_FLATTEN {
    const Contents flags(step, mask);
    float* to = step.open(bias);
    if (mask.type == kBool) {
      vectorized(count, [from = flags.as<uint8_t>(), to, marked = marks_hidden ? hidden : 0,
                         otherwise = marks_hidden ? 0 : hidden](int64_t i) {
        to[i] = from[i] != 0 ? marked : otherwise;
      });
    } else {
      for (int64_t i = 0; i < count; ++i) to[i] = flags.as<int32_t>()[i] > 0 ? 0 : hidden;
    }
  });
  return view_of(bias, sizeof(float), mask.shape);
}

}  // namespace opkiln
