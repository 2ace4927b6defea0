#include "ops/common/fusion.h"

#include <algorithm>
#include <cmath>

#include "base/failure.h"

namespace opkiln {
namespace {

// A tensor's elements by column: a single one stands for all.
struct PerColumn {
  const float* values;
  int64_t step;

  PerColumn(const float* values, int64_t step, const float* otherwise)
      : values(values != nullptr ? values : otherwise), step(values != nullptr ? step : 0) {}
  PerColumn(const Tensor* tensor, const float* otherwise)
      : PerColumn(tensor != nullptr ? tensor->as<float>() : nullptr, tensor != nullptr && tensor->count() > 1,
                  otherwise) {}

  float operator[](int64_t column) const { return values[column * step]; }
};

constexpr float kZero = 0, kOne = 1;

bool is_float(const Tensor* tensor) { return tensor != nullptr && stored_as(tensor->type) == kFloat; }

}  // namespace

Fusion::Fusion(Context& context, ElementType type, const Shape& shape, Layout layout, int64_t columns)
    : context_(context),
      type_(type),
      shape_(shape),
      layout_(layout),
      column_axis_(layout == Layout::kChannelsLast ? 1
                   : shape.back() == columns       ? shape.rank() - 1
                                                   : -1),
      columns_(columns) {}

bool Fusion::is_per_column(const Tensor& tensor) const {
  const int axis = column_axis_ - (shape_.rank() - tensor.rank());
  return is_float(&tensor) && tensor.rank() <= shape_.rank() &&
         (tensor.count() == 1 || (axis >= 0 && tensor.shape[axis] == columns_ && tensor.count() == columns_));
}

const Tensor& Fusion::scalar(float value) {
  return context_.keep(
      Tensor{.type = kFloat, .constancy = Constancy::kPerTrace, .data = &context_.arena().make(value)});
}

void Fusion::multiply(float factor) {
  if (factor != 1) multiply(scalar(factor));
}

void Fusion::transform(const Tensor* factors, const Tensor* terms) {
  for (const Tensor* tensor : {factors, terms}) {
    if (tensor == nullptr) continue;
    if (!is_float(tensor) || (tensor->count() != 1 && tensor->count() != columns_)) {
      fail("a bias or a scale must have 1 or %lld floats", static_cast<long long>(columns_));
    }
    affine_constancy_ = std::min(affine_constancy_, tensor->constancy);
  }
  if (factors == nullptr && epilogue_.shift == nullptr && terms->count() == columns_) {
    epilogue_.shift = terms->as<float>();
    return;
  }
  const PerColumn scale(epilogue_.scale, 1, &kOne), shift(epilogue_.shift, 1, &kZero);
  const PerColumn factor(factors, &kOne), term(terms, &kZero);
  epilogue_.scale =
      context_.derive<float>(affine_constancy_, 0, 2 * columns_, [=, columns = columns_](float* both) {
        for (int64_t i = 0; i < columns; ++i) {
          both[i] = scale[i] * factor[i];
          both[columns + i] = (shift.step != 0 ? shift[i] * factor[i] : 0) + term[i];
        }
      });
  epilogue_.shift = epilogue_.scale + columns_;
}

void Fusion::add_residual(const Tensor& residual) {
  require(is_float(&residual) && residual.shape == shape_, "the tensor to add does not match the result");
  epilogue_.residual = residual.as<float>();
  stage_ = Stage::kResidual;
}

void Fusion::leak(float slope) { leak(scalar(slope)); }

void Fusion::leak(const Tensor& slopes) {
  const PerColumn slope(&slopes, &kOne);
  epilogue_.slope = context_.derive<float>(std::min(slopes.constancy, Constancy::kPerTrace), 0, columns_,
                                           [=, columns = columns_](float* all) {
                                             for (int64_t i = 0; i < columns; ++i) all[i] = slope[i];
                                           });
  stage_ = Stage::kLeak;
}

void Fusion::clamp(float low, float high) {
  epilogue_.low = low;
  epilogue_.high = high;
  stage_ = Stage::kClamp;
}

void Fusion::absorb_followers() {
  while (stage_ != Stage::kClamp) {
    const Context::Follower next = context_.follower(type_);
    if (next.node == nullptr || !absorb(next)) return;
    context_.absorb(next);
  }
}

bool Fusion::absorb(const Context::Follower& next) {
  const model::Attributes attributes(*next.node);
  if (next.is("BatchNormalization")) return absorb_normalization(next);
  if (next.is("Clip")) return absorb_clip(next);
  if (next.is("Relu")) {
    clamp(0, epilogue_.high);
    return true;
  }
  if (stage_ == Stage::kLeak) return false;
  if (next.is("LeakyRelu")) {
    leak(attributes.get<float>("alpha", 0.01F));
    return true;
  }

  const Tensor* other = next.node->inputs.size() == 2 ? next.inputs[1 - next.fed_input] : nullptr;
  if (!is_float(other) || attributes.has("axis")) return false;
  const bool affine = stage_ == Stage::kAffine && is_per_column(*other);
  if (next.is("PRelu") && next.fed_input == 0 && is_per_column(*other)) {
    leak(*other);
  } else if (next.is("Mul") && affine) {
    multiply(*other);
  } else if (next.is("Add") && affine) {
    add(*other);
  } else if (next.is("Add") && stage_ == Stage::kAffine && other->shape == shape_ && other->lies(layout_)) {
    add_residual(*other);
  } else {
    return false;
  }
  return true;
}

bool Fusion::absorb_normalization(const Context::Follower& next) {
  const model::Attributes attributes(*next.node);
  if (stage_ != Stage::kAffine || column_axis_ != 1 || attributes.flag("training_mode")) return false;
  for (const Tensor* parameter : std::span(next.inputs + 1, 4)) {
    if (!is_float(parameter) || parameter->constancy == Constancy::kVariable ||
        parameter->shape != Shape{columns_}) {
      return false;
    }
  }
  const float epsilon = attributes.get<float>("epsilon", 1e-5F);
  Tensor factors = *next.inputs[1];
  Tensor terms = *next.inputs[2];
  factors.data = context_.scratch<float>(columns_);
  terms.data = context_.scratch<float>(columns_);
  for (int64_t i = 0; i < columns_; ++i) {
    const auto parameter = [&](int index) { return next.inputs[index]->as<float>()[i]; };
    factors.as<float>()[i] = parameter(1) / std::sqrt(parameter(4) + epsilon);
    terms.as<float>()[i] = parameter(2) - parameter(3) * factors.as<float>()[i];
  }
  transform(&factors, &terms);
  return true;
}

bool Fusion::absorb_clip(const Context::Follower& next) {
  const model::Attributes attributes(*next.node);
  float bounds[] = {attributes.get<float>("min", std::numeric_limits<float>::lowest()),
                    attributes.get<float>("max", std::numeric_limits<float>::max())};
  for (int i = 0; i < 2; ++i) {
    const Tensor* bound = next.inputs[i + 1];
    if (bound == nullptr) continue;
    if (!is_float(bound) || bound->constancy == Constancy::kVariable || bound->count() != 1) return false;
    bounds[i] = *bound->as<float>();
  }
  if (next.fed_input != 0) return false;
  clamp(bounds[0], bounds[1]);
  return true;
}

simd::Epilogue Fusion::finish() {
  result_ = &context_.output(0, type_, shape_, layout_);
  epilogue_.type = stored_as(type_);
  epilogue_.result = result_->data;
  epilogue_.row_stride = columns_;
  return epilogue_;
}

}  // namespace opkiln
