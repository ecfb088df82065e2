#include <algorithm>

#include "kernels/gradients.h"
#include "kernels/layout.h"
#include "kernels/windows.h"
#include "train/cpu/conv_training.h"
#include "train/cpu/shards.h"

namespace soundmark {
namespace {

using kernels::Image;

constexpr Index taps = 9;

class DepthwiseTraining : public ConvTraining {
 public:
  explicit DepthwiseTraining(const ConvGeometry& geometry)
      : geometry_(geometry), size_(taps * geometry.in.channels), kernel_(size_) {}

  void forward(const float* weights, const Image& in, const Image& out, const kernels::Finish& finish) override {
    kernels::transpose(weights, taps, in.channels, taps, kernel_.data(), in.channels);
    Shards(in.count).run([&](const Shard& shard) {
      kernels::depthwise(in.samples(shard.first, shard.count), geometry_.rows, geometry_.columns, kernel_.data(),
                         finish.bias, finish.slope, out.samples(shard.first, shard.count));
    });
  }

  // The input's gradient is the output's, spread out by the stride, under the kernel turned half way round.
  void backward(const float* weights, const Image& in, const OutputGradient& gradient, float* weight_gradient,
                const Image& in_gradient) override {
    kernels::transpose(weights, taps, in.channels, taps, kernel_.data() + size_ - in.channels, -in.channels);
    const Shards shards(in.count);
    const Index room = Scratch::room(size_);
    std::fill_n(sums_.grow(shards.size() * room), shards.size() * room, 0.0F);
    shards.run([&](const Shard& shard) {
      for (Index n = shard.first; n < shard.first + shard.count; ++n) {
        Image given = gradient.image.samples(n, 1);
        kernels::depthwise_weight_gradient(in.samples(n, 1), geometry_.rows, geometry_.columns, given,
                                           sums_.data() + shard.number * room);
        if (!in_gradient.data) continue;
        if (geometry_.is_strided()) {
          const Image spread = packed_image(thread_scratch(geometry_.in.size()), 1, geometry_.in);
          kernels::unpool(given, nullptr, geometry_.rows.stride, geometry_.columns.stride, spread);
          given = spread;
        }
        kernels::depthwise(given, {3, 1, 1}, {3, 1, 1}, kernel_.data(), nullptr, 1, in_gradient.samples(n, 1));
      }
    });
    sum_runs(sums_.data(), shards.size(), room);
    kernels::transpose(sums_.data(), in.channels, taps, in.channels, weight_gradient, taps);
  }

 private:
  ConvGeometry geometry_;
  Index size_;
  Buffer kernel_;  ///< [taps][channels]
  Buffer sums_;    ///< The same, for each shard.
};

}  // namespace

std::unique_ptr<ConvTraining> depthwise_training(const ConvGeometry& geometry) {
  return std::make_unique<DepthwiseTraining>(geometry);
}

}  // namespace soundmark
