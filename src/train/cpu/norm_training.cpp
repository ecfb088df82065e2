#include "train/cpu/norm_training.h"

#include <algorithm>

namespace soundmark {

using kernels::Image;

NormTraining::NormTraining(const kernels::Norm& norm)
    : norm_(norm), room_(Scratch::room(norm.x.channels)), sums_(2 * room_ * norm.x.count) {}

kernels::Norm NormTraining::samples(Index first, Index count) const {
  kernels::Norm own = norm_;
  own.x = own.x.samples(first, count);
  own.addend = own.addend.samples(first, count);
  own.scale = scales_.data();
  own.shift = shifts_.data();
  return own;
}

const float* NormTraining::centre(Index sample) const {
  return norm_.x.at(sample, norm_.x.height / 2, norm_.x.width / 2);
}

float* NormTraining::cleared_sums(Index sample) {
  return std::fill_n(&sums_[2 * room_ * sample], 2 * room_, 0.0F) - 2 * room_;
}

void NormTraining::measure(const Shard& part) {
  for (Index n = part.first; n < part.first + part.count; ++n) {
    float* sums = cleared_sums(n);
    kernels::norm_moments(norm_.x.samples(n, 1), centre(n), sums, sums + room_);
  }
}

void NormTraining::settle(const float* weight, const float* bias, float epsilon, float* running_mean,
                          float* running_var) {
  const Image& x = norm_.x;
  const auto cells = static_cast<double>(x.height * x.width);
  for (Index c = 0; c < x.channels; ++c) {
    // Each sample's sums move from its own centre to the first one's.
    double sum = 0;
    double squares = 0;
    for (Index n = 0; n < x.count; ++n) {
      const double offset = double{centre(n)[c]} - centre(0)[c];
      const double own = sums_[2 * room_ * n + c];
      sum += own + cells * offset;
      squares += sums_[2 * room_ * n + room_ + c] + offset * (2 * own + cells * offset);
    }
    const Moments moments{centre(0)[c], static_cast<float>(sum), static_cast<float>(squares),
                          static_cast<float>(x.cells())};
    moments.update(running_mean[c], running_var[c]);
    const NormChannel& channel = channels_.emplace_back(moments.normalise(weight[c], bias[c], epsilon));
    means_.push_back(channel.mean);
    scales_.push_back(channel.scale);
    shifts_.push_back(channel.shift);
  }
}

void NormTraining::apply(const Shard& part, const Image& out) const {
  kernels::norm_forward(samples(part.first, part.count), out);
}

void NormTraining::measure_gradient(const Shard& part, const Image& gradient) {
  for (Index i = 0; i < part.count; ++i) {
    float* sums = cleared_sums(part.first + i);
    kernels::norm_gradient_sums(samples(part.first + i, 1), gradient.samples(i, 1), means_.data(), sums, sums + room_);
  }
}

void NormTraining::settle_gradient(float* weight_gradient, float* bias_gradient) {
  const Image& x = norm_.x;
  for (Index c = 0; c < x.channels; ++c) {
    double sum = 0;
    double product = 0;
    for (Index n = 0; n < x.count; ++n) {
      sum += sums_[2 * room_ * n + c];
      product += sums_[2 * room_ * n + room_ + c];
    }
    const NormGradient own = norm_gradient(channels_[c], static_cast<float>(sum), static_cast<float>(product),
                                           static_cast<float>(x.cells()));
    weight_gradient[c] = own.weight;
    bias_gradient[c] = own.bias;
    slopes_.push_back(own.slope);
    offsets_.push_back(own.offset);
  }
}

void NormTraining::apply_gradient(const Shard& part, const Image& gradient, const Image& x_gradient,
                                  const Image& addend_gradient) const {
  kernels::norm_backward(samples(part.first, part.count), gradient, slopes_.data(), offsets_.data(), x_gradient,
                         addend_gradient);
}

}  // namespace soundmark
