// Takes a large image through a chain of nodes a few lines at a time, so that the tensors between them never
// leave the cache, nor exist as a whole.
//
// Each node adds its links and hands the chain over to the next. The last one makes its output and records
// the only step. A thread keeps the lines that its next strip reads again, and makes them anew if it jumps.
#pragma once

#include "runtime/context.h"
#include "simd/window_axis.h"

namespace opkiln {

// Some lines of a link's result, and the lines of its input that they read.
struct Strip {
  WindowAxis height;  // As if those lines were all of both images.
  Source<void> from;
  Handle<void> to;
  int64_t line;  // The first one's place in the whole result, through the batch.
};

class Strips {
 public:
  // Whether images of floats, [batch, channels, height, width], are large enough.
  static bool pay_for(const Shape& images);

  // The chain that the node before has handed over, or a new one. The view ends in a height and a width.
  static Strips& from(Context& context, const View& input);

  // `make(Step, const Strip&)` makes dense lines of `line_size` bytes. The first link's input lies as the
  // view has it.
  template <Lasting Make>
  void add(Context& context, const WindowAxis& height, int64_t line_size, const Make& make) {
    const auto call = [](const void* state, Step step, const Strip& strip) {
      (*static_cast<const Make*>(state))(step, strip);
    };
    links_[count_++] = {call, &context.memory.keep(make), height, line_size};
  }

  // The last link's result is the node's output 0, channels-last.
  void finish(Context& context, ElementType type, const Shape& shape);

  // Or, for a chain of one node's own, it goes here.
  void record(Context& context, Handle<void> result);

 private:
  static constexpr int kMostLinks = 16, kMostLinksOfNode = 2;

  struct Link {
    void (*make)(const void* state, Step step, const Strip& strip);
    const void* state;
    WindowAxis height;
    int64_t line_size;
    int64_t place = 0;  // Of its lines in a thread's memory.
  };

  // The start of a thread's memory: the lines of each link's result that it holds, through the batch.
  struct Held {
    int64_t first[kMostLinks], last[kMostLinks];
  };

  bool may_grow(int threads) const;
  void make(Step step, Held& held, int link, int64_t image, int64_t first, int64_t last,
            Handle<char> to) const;

  Source<char> input_;
  int64_t batch_, image_step_, line_step_;
  int count_;
  Link links_[kMostLinks];
};

}  // namespace opkiln
