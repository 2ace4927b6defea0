#include <cmath>

#include "base/vectorize.h"
#include "ops/kernel.h"
#include "ops/movement/views.h"
#include "ops/shared/lanes.h"
#include "ops/shared/shaped_input.h"

namespace opkiln {
namespace {

constexpr Declaration kCrop{
    .id = "Crop", .attributes = {"border!:ints scale:ints"}, .arguments = {any_input(0, kFloats)}};
constexpr Declaration kMsCropAndResize{.id = "MsCropAndResize",
                                       .signature = "X rois:0 batch_indices:int32 crop_size:int32 -> Y",
                                       .attributes = {"extrapolation_value:float mode:bilinear|nearest"},
                                       .arguments = {input(0, kSingles)}};

// The border is left, top, right and bottom. `scale` is a height and a width, in place of the last two.
void crop(Context& context) {
  const Tensor& x = context.inputs.tensor(0);
  const auto border = context.attributes.list<int64_t>("border"),
             size = context.attributes.list<int64_t>("scale");
  require(x.rank() == 4 && border.size() == 4 && (size.empty() || size.size() == 2),
          "it needs images, four borders, and two sizes or none");
  View view = x.view();
  for (int i = 0; i < 2; ++i) {
    const int64_t before = border[1 - i], after = border[3 - i], whole = x.shape[2 + i];
    require(before >= 0 && after >= 0 && before <= whole && after <= whole - before,
            "the borders are larger than the image");
    const int64_t count = size.empty() ? whole - before - after : size[i];
    require(count >= 0 && count <= whole - before, "the crop leaves the image");
    view.narrow(2 + i, before, count);
  }
  output_view(context, 0, x, view, x.layout);
}

// The two positions on an axis between which a sample lies.
struct Sample {
  Sample(float start, float end, int64_t index, int64_t count, int64_t size, bool is_nearest) {
    const auto last = static_cast<float>(size - 1);
    const float at = count > 1 ? start * last + static_cast<float>(index) *
                                                    ((end - start) * last / static_cast<float>(count - 1))
                               : 0.5F * (start + end) * last;
    is_inside = at >= 0 && at <= last;
    if (!is_inside) return;
    low = std::min(static_cast<int64_t>(is_nearest ? std::round(at) : at), size - 1);
    high = is_nearest ? low : std::min(static_cast<int64_t>(std::ceil(at)), size - 1);
    share = is_nearest ? 0 : at - static_cast<float>(low);
  }

  template <class V>
  V blend(V at_low, V at_high) const {
    return low == high ? at_low : at_low + (at_high - at_low) * share;
  }

  bool is_inside;
  int64_t low = 0, high = 0;
  float share = 0;
};

void crop_and_resize(Context& context) {
  const Shape size = context.parameters.integers(3);
  const Tensor& x = context.inputs.laid_out(0, Layout::kChannelsLast);
  require(x.rank() == 4 && size.rank() == 2, "it needs images, and a height and a width");
  const int64_t regions = context.inputs.value(2).count(), channels = x.shape[1];
  const Source<float> boxes = shaped_input(context, 1, kFloat, {regions, 4}).as<float>();
  const Source<int32_t> images = context.inputs.plain(2, kInt32).as<int32_t>();
  const Handle<float> y =
      context.outputs.make(0, x.type, {regions, channels, size[0], size[1]}, Layout::kChannelsLast)
          .as<float>();
  const auto resize_rows = [=, outside = context.attributes.get<float>("extrapolation_value", 0),
                            is_nearest = context.attributes.choice("mode") == 1](
                               Step step, int64_t first, int64_t last) OPKILN_FLATTEN {
    for (int64_t line = first; line < last; ++line) {
      const float* box = step.open(boxes) + line / size[0] * 4;
      const int64_t image = step.open(images)[line / size[0]];
      require(image >= 0 && image < x.shape[0], "a batch index is out of range");
      const auto pixel = [&](int64_t row, int64_t column) {
        return step.open(x.as<float>()) + ((image * x.shape[2] + row) * x.shape[3] + column) * channels;
      };
      const Sample row(box[0], box[2], line % size[0], size[0], x.shape[2], is_nearest);
      float* to = step.open(y) + line * size[1] * channels;
      for (int64_t i = 0; i < size[1]; ++i, to += channels) {
        const Sample column(box[1], box[3], i, size[1], x.shape[3], is_nearest);
        const float* corners[] = {pixel(row.low, column.low), pixel(row.low, column.high),
                                  pixel(row.high, column.low), pixel(row.high, column.high)};
        lanes::each<float>(0, channels, [&](auto at) {
          const auto along = [&](int left) {
            return column.blend(at.load(corners[left]), at.load(corners[left + 1]));
          };
          at.store(to, row.is_inside && column.is_inside ? row.blend(along(0), along(2)) : at.splat(outside));
        });
      }
    }
  };
  context.steps.run_parallel(regions * size[0], 8 * size[1] * channels + 1, resize_rows);
}

}  // namespace

OPKILN_KERNEL(Crop, crop);
OPKILN_KERNEL(MsCropAndResize, crop_and_resize);

}  // namespace opkiln
