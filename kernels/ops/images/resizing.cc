#include "ops/images/resizing.h"

#include <optional>

#include "base/failure.h"

namespace opkiln {
namespace {

// Exporters write an empty tensor for an input that they leave out.
std::optional<Contents> parameter(Context& context, int index, int64_t count, const char* name) {
  if (!context.inputs.has(index) || context.inputs.value(index).count() == 0) return {};
  if (context.inputs.value(index).count() != count)
    fail("%s must have %d elements", name, static_cast<int>(count));
  return context.parameters.read(index);
}

void rescale(ResizedAxis& axis, float scale, float rounding) {
  axis.scale = scale;
  const float size = scale * static_cast<float>(axis.from);
  require(scale > 0 && size < 0x1p48F, "a scale is not positive, or too large");
  axis.to = scale == 1 ? axis.from : static_cast<int64_t>(size + rounding);
}

void fit_sizes(Context& context, Contents sizes, const Shape& listed, Resizing& resizing) {
  enum { kStretch, kNotLarger };
  const int policy = context.attributes.choice("keep_aspect_ratio_policy");
  float common = 0;
  for (int i = 0; i < listed.rank(); ++i) {
    ResizedAxis& axis = resizing.axes[listed[i]];
    axis.to = sizes.integer(i);
    require(axis.from > 0 || axis.to == 0, "an empty axis cannot grow");
    if (axis.from > 0) axis.scale = static_cast<float>(axis.to) / static_cast<float>(axis.from);
    if (i == 0 || (axis.scale < common) == (policy == kNotLarger)) common = axis.scale;
  }
  if (policy == kStretch) return;
  for (const int64_t axis : listed) rescale(resizing.axes[axis], common, 0.5F);
}

}  // namespace

float ResizedAxis::source(int64_t position) const {
  if (is_unchanged()) return static_cast<float>(position);
  const auto x = static_cast<float>(position);
  const auto last = static_cast<float>(from - 1);
  const float centered = (x + 0.5F) / scale - 0.5F;
  switch (mapping) {
    case kHalfPixel: return centered;
    case kSymmetric: {
      const float coverage = static_cast<float>(to) / (scale * (last + 1));
      return static_cast<float>((last + 1) / 2 * (1 - coverage) + (x + 0.5) / scale - 0.5);
    }
    case kPytorch: return to > 1 ? centered : 0;
    case kCorners: return to > 1 ? x * last / static_cast<float>(to - 1) : 0;
    case kAsymmetric: return x / scale;
    case kTensorFlow: return (x + 0.5F) / scale;
    case kCrop: break;
  }
  return to > 1 ? start * last + x * (end - start) * last / static_cast<float>(to - 1)
                : (start + end) / 2 * last;
}

float ResizedAxis::bounded_source(int64_t position) const {
  const float x = source(position);
  return x > static_cast<float>(from) ? static_cast<float>(from) : x >= -1 ? x : -1;
}

Resizing resizing_of(Context& context, bool legacy) {
  const Shape& shape = context.inputs.tensor(0).shape;
  const auto mapping = static_cast<ResizedAxis::Mapping>(
      legacy ? ResizedAxis::kAsymmetric : context.attributes.choice("coordinate_transformation_mode"));
  Resizing resizing = {shape, {}};
  Shape listed = context.attributes.list<int64_t>("axes");
  require(axis_set(listed, shape.rank()).size() == listed.rank(), "axes repeats an axis");
  for (int i = 0; i < listed.rank(); ++i) listed[i] = shape.axis(listed[i]);
  const bool all = listed.rank() == 0;
  for (int i = 0; i < shape.rank(); ++i) {
    resizing.axes[i] = {mapping, shape[i], shape[i], 1, 0, 1};
    if (all) listed.push(i);
  }

  const int count = listed.rank();
  const std::span<const float> attribute = context.attributes.list<float>("scales");
  const auto region = mapping == ResizedAxis::kCrop ? parameter(context, 1, 2 * count, "roi") : std::nullopt;
  const auto scales = parameter(context, legacy ? 1 : 2, count, "scales");
  const auto sizes = parameter(context, 3, count, "sizes");
  require((scales || std::ssize(attribute) == count) != sizes.has_value(),
          "it needs either scales or sizes, with one for each axis");
  if (sizes) fit_sizes(context, *sizes, listed, resizing);
  for (int i = 0; i < count; ++i) {
    ResizedAxis& axis = resizing.axes[listed[i]];
    if (!sizes) rescale(axis, scales ? static_cast<float>(scales->number(i)) : attribute[i], 0);
    if (region) {
      axis.start = static_cast<float>(region->number(i));
      axis.end = static_cast<float>(region->number(count + i));
    }
    resizing.shape[static_cast<int>(listed[i])] = axis.to;
  }
  return resizing;
}

void extrapolate(Context& context, const Resizing& resizing, const View& y, Source<void> value) {
  for (int i = 0; i < y.shape.rank(); ++i) {
    const ResizedAxis& axis = resizing.axes[i];
    if (axis.mapping != ResizedAxis::kCrop) return;
    const auto is_outside = [&](int64_t position) {
      const float x = axis.source(position);
      return !(x >= 0 && x <= static_cast<float>(axis.from - 1));
    };
    int64_t first = 0, last = axis.to;
    while (first < last && is_outside(first)) ++first;
    while (first < last && is_outside(last - 1)) --last;
    context.steps.fill(y.slice(i, 0, first), value);
    context.steps.fill(y.slice(i, last, axis.to - last), value);
  }
}

}  // namespace opkiln
