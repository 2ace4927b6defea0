// A tree ensemble, laid out to be walked without a jump that depends on the data.
//
// Every ordering test becomes "at most", and a leaf is a node that leads to itself. So several trees are
// walked in step, and the loads of one hide the latency of the others.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/classical/scores.h"
#include "ops/classical/symmetric_trees.h"
#include "ops/classical/tree_shape.h"

namespace opkiln {

template <class Real>
class Forest {
 public:
  // In the order of TreeEnsemble's aggregate_function.
  enum class Aggregate : uint8_t { kAverage, kSum, kMin, kMax };

  // The attributes that hold real numbers. `members` are sets, each of which ends in a NaN.
  struct Numbers {
    Tensor thresholds, weights, members;
  };

  Forest(Step step, const TreeShape& shape, const Numbers& numbers, Arena& arena)
      : targets(shape.targets),
        features(shape.features),
        roots_(arena.copy(shape.roots)),
        first_leaf_(static_cast<uint32_t>(shape.branches.size())),
        nodes_(arena.array<Node>(first_leaf_ + shape.leaves).data()) {
    for (uint32_t i = first_leaf_; i < first_leaf_ + shape.leaves; ++i)
      nodes_[i].next[0] = nodes_[i].next[1] = i;
    lay_out_branches(step, shape, numbers, arena);
    lay_out_votes(step, shape, numbers.weights, arena);
    if (sets_ == nullptr)
      symmetric_ = SymmetricTree<Real>::of({nodes_, first_leaf_ + shape.leaves}, first_leaf_, roots_, arena);
  }

  // Sets `targets` scores for each of some rows. A target without a vote is NaN, unless votes are summed.
  void score(const Real* rows, int64_t count, int64_t width, Aggregate aggregate, Real* scores) const {
    const bool sums = aggregate <= Aggregate::kSum;
    std::fill_n(scores, count * targets, sums ? 0 : kNan);
    bool has_gaps = false;
    for (const Real x : std::span(rows, count * width)) has_gaps |= std::isnan(x);
    for (size_t first = 0; first < roots_.size(); first += kAbreast) {
      const size_t trees = std::min(roots_.size() - first, kAbreast);
      for (int64_t row = 0; row < count; ++row) {
        uint32_t at[kAbreast];
        (has_gaps ? descend<true> : descend<false>)(*this, first, trees, rows + row * width, at);
        if (sums && leaves_hold_votes_) {
          Real total = scores[row * targets + only_target];
          for (size_t i = 0; i < trees; ++i) total += nodes_[at[i]].threshold;
          scores[row * targets + only_target] = total;
        } else {
          for (size_t i = 0; i < trees; ++i) vote(at[i] - first_leaf_, aggregate, scores + row * targets);
        }
      }
    }
    if (aggregate != Aggregate::kAverage) return;
    for (int64_t i = 0; i < count * targets; ++i) scores[i] /= static_cast<Real>(roots_.size());
  }

  int64_t cost() const { return 32 * std::ssize(roots_) + targets; }

  int64_t targets, features;
  bool has_negative_weights = false;
  int64_t only_target = -1;  // If all votes are for one.

 private:
  static constexpr size_t kAbreast = 8;
  static constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();
  static constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

  using Node = TreeNode<Real>;  // Side 0 is also for a feature that is in the set.
  struct Vote {
    uint32_t target;
    Real weight;
  };

  // The threshold for "at most" that means "below". Nothing is at most NaN.
  static Real below(Real x) { return x > -kInfinity ? std::nextafter(x, -kInfinity) : kNan; }

  void lay_out_branches(Step step, const TreeShape& shape, const Numbers& numbers, Arena& arena) {
    using enum TreeShape::Test;
    const Contents thresholds(step, numbers.thresholds);
    int64_t next_member = 0;
    for (uint32_t i = 0; i < first_leaf_; ++i) {
      const TreeShape::Branch& branch = shape.branches[i];
      require(branch.listed_at < numbers.thresholds.count(), "a branch has no threshold");
      auto threshold = static_cast<Real>(thresholds.number(branch.listed_at));
      const bool is_reversed = branch.test == kAtLeast || branch.test == kAbove || branch.test == kUnequal;
      if (branch.test >= kEqual) {
        if (sets_ == nullptr) sets_ = arena.array<std::span<Real>>(first_leaf_).data();
        sets_[i] = branch.test == kMember ? take_set(step, numbers.members, next_member, arena)
                                          : std::span(&arena.make(threshold), 1);
      } else if (is_reversed && std::isnan(threshold)) {
        threshold = kInfinity;
      } else if (branch.test == kBelow || branch.test == kAtLeast) {
        threshold = below(threshold);
      }
      const bool missing_is_true = branch.missing_is_true || branch.test == kUnequal;
      nodes_[i] = {{threshold, branch.feature, missing_is_true == is_reversed}, {}};
      nodes_[i].next[is_reversed] = branch.if_true;
      nodes_[i].next[!is_reversed] = branch.if_false;
    }
  }

  static std::span<Real> take_set(Step step, const Tensor& members, int64_t& next, Arena& arena) {
    const Contents all(step, members);
    const int64_t first = next;
    while (next < members.count() && !std::isnan(all.number(next))) ++next;
    require(next < members.count(), "membership_values lacks a set");
    const std::span<Real> set = arena.array<Real>(next - first + 1).first(next - first);
    for (size_t i = 0; i < set.size(); ++i)
      set[i] = static_cast<Real>(all.number(first + static_cast<int64_t>(i)));
    ++next;
    return set;
  }

  // Sorts the votes by leaf, by counting.
  void lay_out_votes(Step step, const TreeShape& shape, const Tensor& weights, Arena& arena) {
    require(weights.count() == std::ssize(shape.votes), "the weights do not fit the leaves");
    vote_starts_ = arena.array<uint32_t>(shape.leaves + 2).data();
    votes_ = arena.array<Vote>(shape.votes.size()).data();
    for (const TreeShape::Vote& vote : shape.votes) {
      if (vote.leaf < shape.leaves) ++vote_starts_[vote.leaf + 2];
    }
    for (uint32_t leaf = 0; leaf < shape.leaves; ++leaf) vote_starts_[leaf + 2] += vote_starts_[leaf + 1];
    for (int64_t i = 0; i < weights.count(); ++i) {
      const auto [leaf, target] = shape.votes[i];
      const auto weight = static_cast<Real>(Contents(step, weights).number(i));
      if (leaf < shape.leaves) votes_[vote_starts_[leaf + 1]++] = {target, weight};
      has_negative_weights |= weight < 0;
      only_target = i == 0 || target == only_target ? int64_t{target} : -1;
      if (leaf < shape.leaves) nodes_[first_leaf_ + leaf].threshold += weight;
    }
    leaves_hold_votes_ = only_target >= 0;
  }

  // Finds the leaves of some trees.
  template <bool kHasGaps>
  [[gnu::flatten]] static void descend(const Forest& self, size_t first, size_t trees, const Real* row,
                                       uint32_t (&at)[kAbreast]) {
    if (!self.symmetric_.empty()) {
      for (size_t i = 0; i < trees; ++i) at[i] = self.symmetric_[first + i].template leaf_for<kHasGaps>(row);
    } else if (self.sets_ != nullptr) {
      for (size_t i = 0; i < trees; ++i) at[i] = self.descend_alone(row, self.roots_[first + i]);
    } else {
      for (size_t i = 0; i < kAbreast; ++i) at[i] = self.roots_[first + std::min(i, trees - 1)];
      if (self.first_leaf_ > 0) self.descend_abreast<kHasGaps>(row, at);
    }
  }

  template <bool kHasGaps>
  [[gnu::flatten, gnu::noinline]] void descend_abreast(const Real* row, uint32_t (&places)[kAbreast]) const {
    const Node* const nodes = nodes_;
    uint32_t at[kAbreast];  // In registers.
#pragma GCC unroll 8
    for (size_t i = 0; i < kAbreast; ++i) at[i] = places[i];
    for (uint32_t least = 0; least < first_leaf_;) {
      least = UINT32_MAX;
#pragma GCC unroll 8
      for (uint32_t& number : at) {
        const Node& node = nodes[number];
        number = node.next[node.template side<kHasGaps>(row)];
        least = std::min(least, number);
      }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < kAbreast; ++i) places[i] = at[i];
  }

  uint32_t descend_alone(const Real* row, uint32_t at) const {
    while (at < first_leaf_) {
      const Node& node = nodes_[at];
      const Real x = row[node.feature];
      const std::span<Real> set = sets_[at];
      at = node.next[set.data() == nullptr || std::isnan(x) ? node.template side<true>(row)
                                                            : std::ranges::find(set, x) == set.end()];
    }
    return at;
  }

  [[gnu::always_inline]] void vote(uint32_t leaf, Aggregate aggregate, Real* scores) const {
    for (const Vote *vote = votes_ + vote_starts_[leaf], *end = votes_ + vote_starts_[leaf + 1]; vote != end;
         ++vote) {
      Real& score = scores[vote->target];
      if (aggregate <= Aggregate::kSum) {
        score += vote->weight;
      } else if (std::isnan(score) || (vote->weight < score) == (aggregate == Aggregate::kMin)) {
        score = vote->weight;
      }
    }
  }

  std::span<uint32_t> roots_;
  uint32_t first_leaf_;
  Node* nodes_;
  std::span<const SymmetricTree<Real>> symmetric_;
  std::span<Real>* sets_ = nullptr;  // By branch, if any tests for equality.
  uint32_t* vote_starts_ = nullptr;
  Vote* votes_ = nullptr;
  bool leaves_hold_votes_ = false;  // With one target, a leaf's threshold is the sum of its votes.
};

}  // namespace opkiln
