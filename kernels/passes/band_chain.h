// Takes a large image through a chain of links a few rows at a time, so that the tensors between them never
// leave the cache, nor exist as a whole. A thread keeps the rows that its next band reads again, and makes
// them anew if it jumps.
#pragma once

#include "runtime/context.h"
#include "simd/window_axis.h"

namespace opkiln {

// Some rows of a link's result, and the rows of its input that they read.
struct Band {
  WindowAxis height;  // As if those rows were all of both images.
  const char* from;
  char* to;
  int64_t row;  // The first one's place in the whole result, through the batch.
};

class BandChain {
 public:
  // Whether images of floats, [batch, channels, height, width], are large enough.
  static bool pays_for(const Shape& images);

  // The view ends in a height and a width.
  explicit BandChain(const View& input);

  // Whether the links of another node may follow.
  bool may_grow(int threads) const;

  // `make(Step, const Band&)` makes dense rows of `row_size` bytes. The first link's input lies as the view
  // has it.
  template <Lasting Make>
  void add(Context& context, const WindowAxis& height, int64_t row_size, const Make& make) {
    const auto call = [](const void* state, Step step, const Band& band) {
      (*static_cast<const Make*>(state))(step, band);
    };
    links_[count_++] = {call, &context.memory.keep(make), height, row_size};
  }

  // Records the only step. The chain must last as long as that.
  void record(Context& context, Handle<void> result);

 private:
  static constexpr int kMostLinks = 16, kMostLinksOfNode = 2;

  struct Link {
    void (*make)(const void* state, Step step, const Band& band);
    const void* state;
    WindowAxis height;
    int64_t row_size;
    int64_t place = 0;  // Of its rows in a thread's memory.
  };

  // The start of a thread's memory: the rows of each link's result that it holds, through the batch.
  struct Held {
    int64_t first[kMostLinks], last[kMostLinks];
  };

  void make(Step step, Held& held, int link, int64_t image, int64_t first, int64_t last, char* to) const;

  Source<char> input_;
  int64_t batch_, image_step_, row_step_;
  int count_ = 0;
  Link links_[kMostLinks];
};

}  // namespace opkiln
