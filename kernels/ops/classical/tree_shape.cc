#include "ops/classical/tree_shape.h"

#include <algorithm>

#include "base/failure.h"
#include "model/name_table.h"
#include "model/terms.h"

namespace opkiln {
namespace {

using Integers = std::span<const int64_t>;
using Test = TreeShape::Test;

Integers integers(const model::Attributes& attributes, const char* name, size_t count) {
  const Integers list = attributes.list<int64_t>(name);
  if (list.size() != count) fail("%zu elements in %s, where %zu belong", list.size(), name, count);
  return list;
}

uint32_t within(int64_t index, int64_t limit, const char* what) {
  if (index < 0 || index >= limit)
    fail("the %s %lld, which is out of range", what, static_cast<long long>(index));
  return static_cast<uint32_t>(index);
}

// The parts of a branch that both ways list alike.
class BranchList {
 public:
  BranchList(const model::Attributes& attributes, size_t count)
      : features_(integers(attributes, "nodes_featureids", count)),
        missing_(attributes.list<int64_t>("nodes_missing_value_tracks_true")) {}

  TreeShape::Branch at(size_t i, Test test, uint32_t if_true, uint32_t if_false) const {
    return {static_cast<uint32_t>(i),
            within(features_[i], INT32_MAX, "feature"),
            if_true,
            if_false,
            test,
            i < missing_.size() && missing_[i] != 0};
  }

 private:
  Integers features_, missing_;
};

// TreeEnsemble lists branches and leaves apart, and refers to them by position.
TreeShape read_by_position(const model::Attributes& attributes, model::Bytes modes, Arena& arena) {
  const Integers targets = attributes.list<int64_t>("leaf_targetids"),
                 roots = attributes.list<int64_t>("tree_roots");
  const size_t count = modes.size();
  TreeShape shape = {arena.array<TreeShape::Branch>(count), static_cast<uint32_t>(targets.size()),
                     arena.array<uint32_t>(roots.size()), arena.array<TreeShape::Vote>(targets.size()),
                     attributes.get<int64_t>("n_targets", 1)};
  const Integers children[] = {integers(attributes, "nodes_truenodeids", count),
                               integers(attributes, "nodes_falsenodeids", count)};
  const Integers are_leaves[] = {integers(attributes, "nodes_trueleafs", count),
                                 integers(attributes, "nodes_falseleafs", count)};
  const auto child = [&](int side, size_t i) {
    return are_leaves[side][i] != 0
               ? static_cast<uint32_t>(count) + within(children[side][i], shape.leaves, "leaf")
               : within(children[side][i], std::ssize(modes), "child");
  };
  const BranchList list(attributes, count);
  for (size_t i = 0; i < count; ++i) {
    shape.branches[i] =
        list.at(i, static_cast<Test>(within(modes[i], static_cast<int>(Test::kMember) + 1, "mode")),
                child(0, i), child(1, i));
  }
  for (size_t i = 0; i < roots.size(); ++i) shape.roots[i] = within(roots[i], std::ssize(modes), "root");
  for (uint32_t i = 0; i < shape.leaves; ++i)
    shape.votes[i] = {i, within(targets[i], shape.targets, "target")};
  return shape;
}

// Finds a node by the numbers of its tree and of itself. Converters list a tree's nodes by their numbers, so
// only those that are out of that place need a table.
class NodeIds {
 public:
  NodeIds(Integers trees, Integers ids, Arena& arena)
      : trees_(trees),
        ids_(ids),
        numbers_(arena.array<uint32_t>(ids.size())),
        starts_(arena),
        displaced_(arena) {}

  // Nodes come in the order of their lists. Returns whether it is the first of its tree.
  bool add(uint32_t position, uint32_t number) {
    const int64_t tree = trees_[position], &id = ids_[position];
    const bool is_root = start_of(tree) < 0;
    if (is_root) starts_.at(static_cast<uint32_t>(tree), "tree") = position + 1, last_start_ = position;
    const int64_t earlier = position_of(tree, id);
    if (earlier >= 0 && earlier < position)
      fail("two nodes numbered %lld in one tree", static_cast<long long>(id));
    if (earlier != position) displaced_.at(static_cast<uint32_t>(tree), bytes_of(id)) = position + 1;
    numbers_[position] = number;
    return is_root;
  }

  uint32_t find(int64_t tree, int64_t id) {
    const int64_t position = position_of(tree, id);
    if (position < 0)
      fail("no node %lld in tree %lld", static_cast<long long>(id), static_cast<long long>(tree));
    return numbers_[position];
  }

 private:
  static std::string_view bytes_of(const int64_t& id) {
    return {reinterpret_cast<const char*>(&id), sizeof id};
  }

  // These two give -1 for none.
  int64_t start_of(int64_t tree) {
    within(tree, INT32_MAX, "tree");
    if (tree != last_tree_) last_start_ = int64_t{starts_.find(static_cast<uint32_t>(tree), "tree")} - 1;
    last_tree_ = tree;
    return last_start_;
  }

  int64_t position_of(int64_t tree, int64_t id) {
    const uint64_t place = static_cast<uint64_t>(start_of(tree)) + id;
    if (const uint32_t entry = displaced_.find(static_cast<uint32_t>(tree), bytes_of(id))) return entry - 1;
    return place < ids_.size() && trees_[place] == tree && ids_[place] == id ? static_cast<int64_t>(place)
                                                                             : -1;
  }

  Integers trees_, ids_;
  std::span<uint32_t> numbers_;
  model::NameTable starts_, displaced_;
  int64_t last_tree_ = -1, last_start_ = -1;
};

void read_votes(const model::Attributes& attributes, NodeIds& ids, TreeShape& shape, Arena& arena) {
  const bool classifies = attributes.has("class_ids");
  const Integers targets = attributes.list<int64_t>(classifies ? "class_ids" : "target_ids");
  const Integers trees =
      integers(attributes, classifies ? "class_treeids" : "target_treeids", targets.size());
  const Integers nodes =
      integers(attributes, classifies ? "class_nodeids" : "target_nodeids", targets.size());
  const int64_t names = std::ssize(attributes.list<std::string_view>("classlabels_strings"));
  shape.targets = !classifies ? attributes.get<int64_t>("n_targets", 1)
                  : names > 0 ? names
                              : std::ssize(attributes.list<int64_t>("classlabels_int64s"));
  shape.votes = arena.array<TreeShape::Vote>(targets.size());
  for (size_t i = 0; i < targets.size(); ++i) {
    shape.votes[i] = {ids.find(trees[i], nodes[i]) - static_cast<uint32_t>(shape.branches.size()),
                      within(targets[i], shape.targets, "target")};
  }
}

// The older operators list all nodes together, each tree's root first.
TreeShape read_by_id(const model::Attributes& attributes, Arena& arena) {
  const auto modes = attributes.list<std::string_view>("nodes_modes");
  const size_t count = modes.size();
  const Integers trees = integers(attributes, "nodes_treeids", count),
                 nodes = integers(attributes, "nodes_nodeids", count);
  TreeShape shape = {.leaves = static_cast<uint32_t>(std::ranges::count(modes, "LEAF"))};
  shape.branches = arena.array<TreeShape::Branch>(count - shape.leaves);

  NodeIds ids(trees, nodes, arena);
  List<uint32_t> roots;
  auto next_leaf = static_cast<uint32_t>(shape.branches.size());
  for (uint32_t i = 0, next_branch = 0; i < count; ++i) {
    const uint32_t number = modes[i] == "LEAF" ? next_leaf++ : next_branch++;
    if (ids.add(i, number)) roots.push(arena, number);
  }
  shape.roots = roots.span();

  const Integers if_true = integers(attributes, "nodes_truenodeids", count),
                 if_false = integers(attributes, "nodes_falsenodeids", count);
  const BranchList list(attributes, count);
  int test = -1;
  for (size_t i = 0, next = 0; i < count; ++i) {
    if (modes[i] == "LEAF") continue;
    if (next == 0 || modes[i] != modes[shape.branches[next - 1].listed_at])
      test =
          model::position_among("BRANCH_LEQ|BRANCH_LT|BRANCH_GTE|BRANCH_GT|BRANCH_EQ|BRANCH_NEQ", modes[i]);
    if (test < 0) fail("the node mode %.40s", modes[i].data());
    shape.branches[next++] =
        list.at(i, static_cast<Test>(test), ids.find(trees[i], if_true[i]), ids.find(trees[i], if_false[i]));
  }
  read_votes(attributes, ids, shape, arena);
  return shape;
}

// Takes away branches that nothing leads to, until only cycles are left.
void refuse_cycles(std::span<const TreeShape::Branch> branches, Arena& arena) {
  const std::span<uint32_t> parents = arena.array<uint32_t>(branches.size()),
                            taken = arena.array<uint32_t>(branches.size());
  for (const TreeShape::Branch& branch : branches) {
    for (const uint32_t child : {branch.if_true, branch.if_false}) {
      if (child < branches.size()) ++parents[child];
    }
  }
  size_t count = 0;
  for (uint32_t i = 0; i < branches.size(); ++i) {
    if (parents[i] == 0) taken[count++] = i;
  }
  for (size_t i = 0; i < count; ++i) {
    for (const uint32_t child : {branches[taken[i]].if_true, branches[taken[i]].if_false}) {
      if (child < branches.size() && --parents[child] == 0) taken[count++] = child;
    }
  }
  require(count == branches.size(), "a cycle in a tree");
}

}  // namespace

TreeShape tree_shape_of(const model::Attributes& attributes, model::Bytes modes, Arena& arena) {
  TreeShape shape = attributes.has("tree_roots") ? read_by_position(attributes, modes, arena)
                                                 : read_by_id(attributes, arena);
  within(shape.targets - 1, 1 << 24, "last target");
  refuse_cycles(shape.branches, arena);
  for (const TreeShape::Branch& branch : shape.branches)
    shape.features = std::max(shape.features, int64_t{branch.feature} + 1);
  return shape;
}

}  // namespace opkiln
