#include "ops/shared/strips.h"

#include <algorithm>

namespace opkiln {
namespace {

// In floats, and in bytes. A smaller image gains less than the lines that strips share cost to move. The
// strips of all links together leave room for the weights in a second-level cache.
constexpr int64_t kLeastImage = 256 << 10, kStripsSize = 384 << 10;

// With fewer than this for each thread, one thread finishes well before another.
constexpr int64_t kStripsPerThread = 4;

}  // namespace

bool Strips::pay_for(const Shape& images) {
  return images.count(1, 4) >= kLeastImage && images[0] > 0 && images[2] >= 16;
}

Strips& Strips::from(Context& context, const View& input) {
  if (void* handed = context.neighbours.handed()) return *static_cast<Strips*>(handed);
  Strips& strips = *context.memory.table<Strips>(1);
  strips.input_ = input.data;
  strips.batch_ = input.shape[0];
  strips.image_step_ = input.strides[0];
  strips.line_step_ = input.strides[input.shape.rank() - 2];
  return strips;
}

// Where the shares of two threads meet, both make the lines that their windows have in common.
bool Strips::may_grow(int threads) const {
  int64_t percent_repeated = 0;
  for (const Link& link : std::span(links_ + 1, count_ - 1))
    percent_repeated += 100 * (link.height.span() - link.height.stride) / link.height.input;
  return count_ + kMostLinksOfNode <= kMostLinks && percent_repeated * (threads - 1) < 10;
}

void Strips::finish(Context& context, ElementType type, const Shape& shape) {
  if (pay_for(shape) && may_grow(context.steps.threads()) &&
      context.neighbours.follower(type, shape).kind == Effect::Kind::kStrips) {
    return context.neighbours.hand_over(type, shape, Layout::kChannelsLast, this);
  }
  record(context, context.outputs.make(0, type, shape, Layout::kChannelsLast).data);
}

void Strips::record(Context& context, Handle<void> result) {
  const int last = count_ - 1, threads = context.steps.threads();
  const int64_t height = links_[last].height.output;
  int64_t size_per_line = 1;
  for (const Link& link : std::span(links_, count_))
    size_per_line += link.line_size * link.height.output / height;
  const int64_t least = threads > 1 ? kStripsPerThread * threads : 1;
  const int64_t wanted = std::min(height, std::max(height * size_per_line / kStripsSize + 1, least));
  const int64_t count = std::min(height, (wanted + threads - 1) / threads * threads);

  int64_t size = sizeof(Held), lines = (height + count - 1) / count;
  for (int i = last; i > 0; --i) {
    const WindowAxis& window = links_[i].height;
    lines = std::min((lines - 1) * window.stride + window.span(), window.input);
    links_[i - 1].place = size;
    size += (Shape{lines, links_[i - 1].line_size}.count() + 63) & ~int64_t{63};
  }
  const Handle<char> memory = context.memory.temporary<char>(Shape{threads, size}.count());
  context.steps.run([=, this](Step all) {
    const auto held_by = [&](int thread) -> Held& { return *all.open((memory + thread * size).as<Held>()); };
    for (int thread = 0; thread < threads; ++thread) held_by(thread) = {};
    all.parallel_for(batch_ * count, Step::kLeastSharedCost, [&](Step step, int64_t strip, int64_t end) {
      for (; strip < end; ++strip) {
        const int64_t image = strip / count, first = strip % count * height / count;
        make(step, held_by(step.thread()), last, image, first, (strip % count + 1) * height / count,
             result.as<char>() + (image * height + first) * links_[last].line_size);
      }
    });
  });
}

void Strips::make(Step step, Held& held, int link, int64_t image, int64_t first, int64_t last,
                  Handle<char> to) const {
  const Link& own = links_[link];
  const WindowAxis& whole = own.height;
  const int64_t start = std::clamp<int64_t>(whole.origin(first), 0, whole.input);
  const int64_t end = std::clamp(whole.origin(last - 1) + whole.span(), start, whole.input);
  Strip strip = {whole, nullptr, to, image * whole.output + first};
  strip.height.input = end - start;
  strip.height.output = last - first;
  strip.height.pad_before = start - whole.origin(first);
  if (link == 0) {
    strip.from = input_ + image * image_step_ + start * line_step_;
  } else {
    const int source = link - 1;
    const int64_t size = links_[source].line_size, above = image * whole.input;
    char* lines = reinterpret_cast<char*>(&held) + links_[source].place;
    const int64_t dropped = above + start - held.first[source];
    const int64_t kept = dropped < 0 ? 0 : std::min(held.last[source] - above, end) - start;
    if (kept > 0) std::memmove(lines, lines + dropped * size, kept * size);
    const int64_t next = start + std::max<int64_t>(kept, 0);
    if (next < end) make(step, held, source, image, next, end, lines + (next - start) * size);
    held.first[source] = above + start;
    held.last[source] = above + end;
    strip.from = lines;
  }
  own.make(own.state, step, strip);
}

}  // namespace opkiln
