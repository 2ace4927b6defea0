// Trees in which all the nodes of a level make one test, as CatBoost's do. A leaf's place is then a bit from
// each level, and no test waits for the one before.
#pragma once

#include <utility>

#include "base/arena.h"
#include "ops/classical/tree_node.h"

namespace opkiln {

template <class Real>
struct SymmetricTree {
  // Empty unless all the trees are so. Nodes from `first_leaf` on are leaves.
  static std::span<const SymmetricTree> of(std::span<const TreeNode<Real>> nodes, uint32_t first_leaf,
                                           std::span<const uint32_t> roots, Arena& arena) {
    const std::span<SymmetricTree> trees = arena.array<SymmetricTree>(roots.size());
    List<TreeTest<Real>> tests;
    List<uint32_t> leaves;
    for (size_t i = 0; i < roots.size(); ++i) {
      const size_t start = leaves.size();
      for (leaves.push(arena, roots[i]); leaves[start] < first_leaf; ++trees[i].depth) {
        const size_t width = leaves.size() - start;
        if (leaves.size() + width > nodes.size()) return {};  // Only trees that share nodes have so many.
        tests.push(arena, nodes[leaves[start]]);
        for (size_t at = 0; at < width; ++at) leaves.push(arena, 0);
        for (size_t at = width; at-- > 0;) {
          const TreeNode<Real>& node = nodes[leaves[start + at]];
          if (leaves[start + at] >= first_leaf || node != tests[tests.size() - 1]) return {};
          for (const int side : {0, 1}) leaves[start + 2 * at + side] = node.next[side];
        }
      }
      for (const uint32_t leaf : leaves.span().subspan(start)) {
        if (leaf < first_leaf) return {};
      }
    }
    const TreeTest<Real>* next_test = tests.data();
    const uint32_t* next_leaf = leaves.data();
    for (SymmetricTree& tree : trees) {
      tree.tests = std::exchange(next_test, next_test + tree.depth);
      tree.leaves = std::exchange(next_leaf, next_leaf + (size_t{1} << tree.depth));
    }
    return trees;
  }

  template <bool kHasGaps>
  uint32_t leaf_for(const Real* row) const {
    size_t place = 0;
    for (const TreeTest<Real>& test : std::span(tests, depth))
      place = 2 * place + test.template side<kHasGaps>(row);
    return leaves[place];
  }

  const TreeTest<Real>* tests;
  const uint32_t* leaves;
  size_t depth;
};

}  // namespace opkiln
