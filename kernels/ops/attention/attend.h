// Scaled dot-product attention, under all the operators that have it.
//
// A thread takes one head at a time, or a part of its queries. It packs that head's keys and values, and then
// takes a few queries from scores to results while they are in the cache, so memory grows with the length and
// not with its square.
#pragma once

#include "ops/attention/heads.h"

namespace opkiln {

// Views are of floats, with the axes [batch, head, token, feature], and dense along the last. Keys may
// instead be dense along the tokens.
struct Attention {
  enum class Stage : uint8_t { kScaled, kCapped, kMasked, kNormalized };

  View query, key, value;  // Keys and values may have fewer heads, each for a group of the queries'.
  float scale = 0;         // 0 stands for 1/sqrt(features).
  float softcap = 0;

  // Added to the scores, and broadcast to [batch, head, query, key], except along the last axis: keys beyond
  // its end are hidden. Those without data are skipped.
  View biases[2];
  bool first_bias_replaces = false;  // Where it is not 0 it takes the score's place, whatever that was.

  // A causal query sees the keys up to its own position, which starts at `past`.
  bool causal = false;
  int64_t past = 0;

  // If not negative, a query sees only so many keys before its own position, or after it.
  int64_t left_window = -1, right_window = -1;

  // For each item of the batch, or null. Earlier steps may set them, and must have checked them. A past may
  // be negative.
  Source<int64_t> key_counts = nullptr;
  Source<int64_t> pasts = nullptr;

  // For each head, or null: a score that takes its share of the softmax but has no value.
  Source<float> sinks = nullptr;

  // Which queries get zeros where a Softmax gives NaN: in the fused operators, those that see no key.
  enum class Zeroed : uint8_t { kUnseeing, kNone, kAll };
  Zeroed zeroed = Zeroed::kUnseeing;

  // The output, if any, that takes the scores as they are at some stage.
  int scores_output = -1;
  Stage stage = Stage::kScaled;
};

// Checks the shapes and sets output 0, to [batch, token, head × feature] if `joins_heads`.
void attend(Context& context, const Attention& attention, ElementType type, bool joins_heads);

// The same into a view of the caller's, for operands that fit each other.
void attend(Context& context, const Attention& attention, const View& result, const View& scores = {});

struct AttentionWork : Description {
  static constexpr Kinds kKinds = Kind::kAttention;

  Attention attention;  // Of the node's inputs 0, 1 and 2.
  View result;
};

}  // namespace opkiln
