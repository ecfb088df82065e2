#include "train/cpu/norm_training.h"

#include "train/cpu/shards.h"

namespace soundmark {
namespace {

using kernels::Image;

/// Two sums for each channel. They are taken for each sample and then added in double precision, which keeps them exact
/// and the same for any number of threads.
std::vector<std::pair<float, float>> sum_samples(const Image& x,
                                                 const std::function<void(Index, float*, float*)>& add_sample) {
  const Index room = Scratch::room(x.channels);
  const Buffer parts(2 * room * x.count);
  // Last to first: the pass before this one has just left the last samples in the cache, and the next wants the first.
  Shards(x.count).run([&](const Shard& shard) {
    for (Index n = shard.first + shard.count - 1; n >= shard.first; --n) {
      float* own = parts.data() + 2 * room * n;
      std::fill_n(own, 2 * room, 0.0F);
      add_sample(n, own, own + room);
    }
  });
  std::vector<std::pair<double, double>> sums(x.channels);
  for (Index n = 0; n < x.count; ++n) {
    for (Index c = 0; c < x.channels; ++c) {
      sums[c].first += parts.data()[2 * room * n + c];
      sums[c].second += parts.data()[2 * room * n + room + c];
    }
  }
  return {sums.begin(), sums.end()};
}

void for_each_sample(Index count, const std::function<void(Index)>& work) {
  Shards(count).run([&](const Shard& shard) {
    for (Index n = shard.first; n < shard.first + shard.count; ++n) work(n);
  });
}

}  // namespace

kernels::Norm NormTraining::sample(Index n) const {
  kernels::Norm own = norm_;
  own.x = own.x.samples(n, 1);
  if (own.addend.data) own.addend = own.addend.samples(n, 1);
  own.scale = scales_.data();
  own.shift = shifts_.data();
  return own;
}

void NormTraining::forward(const float* weight, const float* bias, float epsilon, float* running_mean,
                           float* running_var, const Image& out) {
  const Image& x = norm_.x;
  const float* centre = x.at(0, x.height / 2, x.width / 2);
  const auto sums = sum_samples(
      x, [&](Index n, float* sum, float* squares) { kernels::norm_moments(x.samples(n, 1), centre, sum, squares); });
  for (Index c = 0; c < x.channels; ++c) {
    const Moments moments{centre[c], sums[c].first, sums[c].second, static_cast<float>(x.cells())};
    moments.update(running_mean[c], running_var[c]);
    const NormChannel& channel = channels_.emplace_back(moments.normalise(weight[c], bias[c], epsilon));
    means_.push_back(channel.mean);
    scales_.push_back(channel.scale);
    shifts_.push_back(channel.shift);
  }
  for_each_sample(x.count, [&](Index n) { kernels::norm_forward(sample(n), out.samples(n, 1)); });
}

void NormTraining::backward(const Image& gradient, float* weight_gradient, float* bias_gradient,
                            const Image& x_gradient, const Image& addend_gradient) const {
  const Image& x = norm_.x;
  const auto sums = sum_samples(x, [&](Index n, float* sum, float* products) {
    kernels::norm_gradient_sums(sample(n), gradient.samples(n, 1), means_.data(), sum, products);
  });
  std::vector<float> slopes;
  std::vector<float> offsets;
  for (Index c = 0; c < x.channels; ++c) {
    const NormGradient own = norm_gradient(channels_[c], sums[c].first, sums[c].second, static_cast<float>(x.cells()));
    weight_gradient[c] = own.weight;
    bias_gradient[c] = own.bias;
    slopes.push_back(own.slope);
    offsets.push_back(own.offset);
  }
  if (!x_gradient.data) return;
  for_each_sample(x.count, [&](Index n) {
    kernels::norm_backward(sample(n), gradient.samples(n, 1), slopes.data(), offsets.data(), x_gradient.samples(n, 1),
                           addend_gradient.data ? addend_gradient.samples(n, 1) : addend_gradient);
  });
}

}  // namespace soundmark
