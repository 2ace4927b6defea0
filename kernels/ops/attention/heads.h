// The operands of attention: views with the axes [batch, head, token, feature], their caches and masks.
#pragma once

#include "runtime/context.h"

namespace opkiln {

// A tensor [batch, head, token, feature] as it is, or [batch, token, head × feature] seen that way.
View heads_of(const View& tensor, int64_t heads);

// An optional input that is only copied. It has no data if it is absent.
View past_of(Context& context, int index, ElementType type);

// Records the copies of the tokens of `past`, if that input has data, and then those of `fresh`, to
// `present`.
void append_tokens(Context& context, const View& present, const View& past, const View& fresh);

// As append_tokens, from an optional input to an optional output. Returns where all the tokens are.
View extend_cache(Context& context, int past_input, int present_output, ElementType type, const View& fresh);

// A bias that is 0 where `mask`, of type bool or int32, is positive, and otherwise `hidden`; or for bool the
// reverse, if `marks_hidden`.
View bias_of_mask(Context& context, const Tensor& mask, float hidden, bool marks_hidden = false);

}  // namespace opkiln
