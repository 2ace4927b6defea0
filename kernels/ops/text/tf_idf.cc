#include <algorithm>

#include "ops/kernel.h"
#include "ops/shared/vocabulary.h"

namespace opkiln {
namespace {

constexpr Declaration kTfIdfVectorizer{
    .id = "TfIdfVectorizer",
    .since = 9,
    .signature = "X -> Y:float",
    .attributes = {"max_gram_length!:int max_skip_count!:int min_gram_length!:int mode!:TF|IDF|TFIDF "
                   "ngram_counts!:ints "
                   "ngram_indexes!:ints pool_int64s:ints pool_strings:strings weights:floats"},
    .arguments = {any_input(0, kIndexes | kString)}};

// The n-grams as a trie, whose root is node 0.
struct Ngrams {
  Ngrams(Step step, const model::Attributes& attributes, const Tensor& pool, Arena& arena)
      : children(arena), columns(arena.array<int64_t>(pool.count() + 1).data()) {
    const auto starts = attributes.list<int64_t>("ngram_counts"),
               indexes = attributes.list<int64_t>("ngram_indexes");
    std::fill_n(columns, pool.count() + 1, -1);
    uint32_t nodes = 0;
    size_t ngram = 0;
    for (int64_t length = 1, done = 0; length <= std::ssize(starts); ++length) {
      const int64_t first = starts[length - 1],
                    last = length < std::ssize(starts) ? starts[length] : pool.count();
      require(first >= done && last >= first && last <= pool.count() && (last - first) % length == 0,
              "ngram_counts does not fit the pool");
      for (done = first; done < last; ++ngram) {
        uint32_t node = 0;
        for (const int64_t end = done + length; done < end; ++done) {
          uint32_t& child = children.at(node, arena.copy(Word({step, pool}, pool.type, done).bytes()));
          node = child != 0 ? child : child = ++nodes;
        }
        require(ngram < indexes.size(), "an n-gram has no index");
        columns[node] = indexes[ngram];
      }
    }
    for (const int64_t index : indexes) {
      require(index >= 0 && index < INT32_MAX, "an n-gram's index is out of range");
      width = std::max(width, index + 1);
    }
  }

  model::NameTable children;  // By node and word.
  int64_t* columns;           // By node; negative where no n-gram ends.
  int64_t width = 0;
};

struct Counter {
  // A single word counts once, however many gaps are tried.
  void count(Step step, int64_t row, float* counts) const {
    const int64_t end = (row + 1) * length;
    for (int64_t gap = 0; gap <= std::min(widest_gap, length); ++gap) {
      for (int64_t start = row * length; start < end; ++start) {
        uint32_t node = 0;
        for (int64_t words = 1, at = start; words <= longest && at < end; ++words, at += gap + 1) {
          node = ngrams->children.find(node, Word({step, x}, x.type, at).bytes());
          if (node == 0) break;
          if (words >= shortest && (words > 1 || gap == 0) && ngrams->columns[node] >= 0)
            ++counts[ngrams->columns[node]];
        }
      }
    }
  }

  Tensor x;
  const Ngrams* ngrams;
  int64_t length, shortest, longest, widest_gap;
};

void tf_idf(Context& context) {
  enum { kCounts, kWeights, kBoth };
  const model::Attributes& attributes = context.attributes;
  const Tensor& x = context.inputs.plain(0);
  const Tensor pool = listed(context, {x.type == kString ? "pool_strings" : "pool_int64s"});
  require(x.rank() <= 2, "the input has more than two axes");
  const Ngrams& ngrams =
      context.memory.once([&](Step step, Arena& arena) { return Ngrams(step, attributes, pool, arena); });
  const Counter counter = {x,
                           &ngrams,
                           x.shape.back(),
                           attributes.required<int64_t>("min_gram_length"),
                           attributes.required<int64_t>("max_gram_length"),
                           attributes.required<int64_t>("max_skip_count")};
  const std::span<const float> listed_weights = attributes.list<float>("weights");
  const int64_t rows = x.rank() == 2 ? x.shape[0] : 1, width = ngrams.width;
  require(listed_weights.empty() || std::ssize(listed_weights) >= width, "there are too few weights");
  const Handle<float> y =
      context.outputs.make(0, kFloat, x.rank() == 2 ? Shape{rows, width} : Shape{width}).as<float>();
  const auto vectorize = [=, mode = attributes.choice("mode"),
                          weights = listed_weights.empty() ? nullptr : listed_weights.data()](
                             Step step, int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      float* counts = step.open(y) + row * width;
      std::fill_n(counts, width, 0.0F);
      counter.count(step, row, counts);
      for (int64_t i = 0; mode != kCounts && i < width; ++i) {
        if (counts[i] > 0)
          counts[i] = (mode == kBoth ? counts[i] : 1) * (weights != nullptr ? weights[i] : 1);
      }
    }
  };
  context.steps.run_parallel(rows, 32 * counter.length + width, vectorize);
}

}  // namespace

OPKILN_KERNEL(TfIdfVectorizer, tf_idf);

}  // namespace opkiln
