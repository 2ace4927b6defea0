#include "passes/band_chain.h"

#include <algorithm>

namespace opkiln {
namespace {

// In floats, and in bytes. A smaller image gains less than the rows that bands share cost to move. The
// bands of all links together leave room for the weights in a second-level cache.
constexpr int64_t kLeastImage = 256 << 10, kBandsSize = 384 << 10;

// With fewer than this for each thread, one thread finishes well before another.
constexpr int64_t kBandsPerThread = 4;

}  // namespace

bool BandChain::pays_for(const Shape& images) {
  return images.count(1, 4) >= kLeastImage && images[0] > 0 && images[2] >= 16;
}

BandChain::BandChain(const View& input)
    : input_(input.data),
      batch_(input.shape[0]),
      image_step_(input.strides[0]),
      row_step_(input.strides[input.shape.rank() - 2]) {}

// Where the shares of two threads meet, both make the rows that their windows have in common.
bool BandChain::may_grow(int threads) const {
  int64_t percent_repeated = 0;
  for (const Link& link : std::span(links_ + 1, count_ - 1))
    percent_repeated += 100 * (link.height.span() - link.height.stride) / link.height.input;
  return count_ + kMostLinksOfNode <= kMostLinks && percent_repeated * (threads - 1) < 10;
}

void BandChain::record(Context& context, Handle<void> result) {
  const int last = count_ - 1, threads = context.steps.threads();
  const int64_t height = links_[last].height.output;
  int64_t size_per_row = 1;
  for (const Link& link : std::span(links_, count_))
    size_per_row += link.row_size * link.height.output / height;
  const int64_t least = threads > 1 ? kBandsPerThread * threads : 1;
  const int64_t wanted = std::min(height, std::max(height * size_per_row / kBandsSize + 1, least));
  const int64_t count = std::min(height, (wanted + threads - 1) / threads * threads);

  int64_t size = sizeof(Held), rows = (height + count - 1) / count;
  for (int i = last; i > 0; --i) {
    const WindowAxis& window = links_[i].height;
    rows = std::min((rows - 1) * window.stride + window.span(), window.input);
    links_[i - 1].place = size;
    size += (Shape{rows, links_[i - 1].row_size}.count() + 63) & ~int64_t{63};
  }
  const Handle<char> memory = context.memory.temporary<char>(Shape{threads, size}.count());
  context.steps.run([=, this](Step all) {
    const auto held_by = [&](int thread) -> Held& { return *all.open((memory + thread * size).as<Held>()); };
    for (int thread = 0; thread < threads; ++thread) held_by(thread) = {};
    all.parallel_for(batch_ * count, Step::kLeastSharedCost, [&](Step step, int64_t band, int64_t end) {
      for (; band < end; ++band) {
        const int64_t image = band / count, first = band % count * height / count;
        make(step, held_by(step.thread()), last, image, first, (band % count + 1) * height / count,
             step.open(result.as<char>()) + (image * height + first) * links_[last].row_size);
      }
    });
  });
}

void BandChain::make(Step step, Held& held, int link, int64_t image, int64_t first, int64_t last,
                     char* to) const {
  const Link& own = links_[link];
  const WindowAxis& whole = own.height;
  const int64_t start = std::clamp<int64_t>(whole.origin(first), 0, whole.input);
  const int64_t end = std::clamp(whole.origin(last - 1) + whole.span(), start, whole.input);
  Band band = {whole, nullptr, to, image * whole.output + first};
  band.height.input = end - start;
  band.height.output = last - first;
  band.height.pad_before = start - whole.origin(first);
  if (link == 0) {
    band.from = step.open(input_) + image * image_step_ + start * row_step_;
  } else {
    const int source = link - 1;
    const int64_t size = links_[source].row_size, above = image * whole.input;
    char* rows = reinterpret_cast<char*>(&held) + links_[source].place;
    const int64_t dropped = above + start - held.first[source];
    const int64_t kept = dropped < 0 ? 0 : std::min(held.last[source] - above, end) - start;
    if (kept > 0) std::memmove(rows, rows + dropped * size, kept * size);
    const int64_t next = start + std::max<int64_t>(kept, 0);
    if (next < end) make(step, held, source, image, next, end, rows + (next - start) * size);
    held.first[source] = above + start;
    held.last[source] = above + end;
    band.from = rows;
  }
  own.make(own.state, step, band);
}

}  // namespace opkiln
