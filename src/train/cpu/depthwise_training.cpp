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

  Index part_size() const override { return ceil_div(256, geometry_.out.cells()); }

  void start_forward(const float* weights) override {
    kernels::transpose(weights, taps, channels(), taps, kernel_.data(), channels());
  }

  void forward(const Image& in, const Image& out, const kernels::Finish& finish) const override {
    kernels::depthwise(in, geometry_.rows, geometry_.columns, kernel_.data(), finish.bias, finish.slope, out);
  }

  // The input's gradient is the output's, spread out by the stride, under the kernel turned half way round.
  void start_backward(const float* weights, Index shards, bool /*to_input*/) override {
    kernels::transpose(weights, taps, channels(), taps, kernel_.data() + size_ - channels(), -channels());
    sums_.start(shards, size_);
    sums_.clear();
  }

  void backward(Index shard, const Image& in, const OutputGradient& gradient, const Image& in_gradient) override {
    for (Index n = 0; n < in.count; ++n) {
      Image given = gradient.image.samples(n, 1);
      kernels::depthwise_weight_gradient(in.samples(n, 1), geometry_.rows, geometry_.columns, given, sums_.of(shard));
      if (!in_gradient.data) continue;
      if (geometry_.is_strided()) {
        const Image spread = packed_image(thread_scratch(geometry_.in.size()), 1, geometry_.in);
        kernels::unpool(given, nullptr, geometry_.rows.stride, geometry_.columns.stride, spread);
        given = spread;
      }
      kernels::depthwise(given, {3, 1, 1}, {3, 1, 1}, kernel_.data(), nullptr, 1, in_gradient.samples(n, 1));
    }
  }

  void finish_backward(float* weight_gradient) override {
    kernels::transpose(sums_.total(), channels(), taps, channels(), weight_gradient, taps);
  }

 private:
  Index channels() const { return geometry_.in.channels; }

  ConvGeometry geometry_;
  Index size_;
  Buffer kernel_;  ///< [taps][channels]
  ShardSums sums_;
};

}  // namespace

std::unique_ptr<ConvTraining> depthwise_training(const ConvGeometry& geometry) {
  return std::make_unique<DepthwiseTraining>(geometry);
}

}  // namespace soundmark
