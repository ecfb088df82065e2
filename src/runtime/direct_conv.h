#pragma once

#include "runtime/conv_geometry.h"

namespace soundmark {

/// Any convolution over all channels, as matrix products whose left rows are patches of the input.
class DirectConv {
 public:
  /// Applied in this order to the sums.
  struct Finish {
    const float* bias = nullptr;
    const float* addend = nullptr;  ///< Laid out like the output.
    float slope = 1;
  };

  explicit DirectConv(const ConvGeometry& geometry) : geometry_(geometry) {}

  /// Takes weights as [filters][channels][rows][columns], and keeps them in the `weight_size()` floats of `room`.
  void set_weights(const float* weights, float* room);
  Index weight_size() const { return round_up(geometry_.out.channels, panel()) * depth(); }

  Index scratch_size() const;

  /// Threads may share the convolution, each with its own scratch.
  void run(const kernels::Image& in, const kernels::Image& out, const Finish& finish, float* scratch) const;

 private:
  Index panel() const;
  Index depth() const { return geometry_.taps() * geometry_.in.channels; }

  ConvGeometry geometry_;
  float* weights_ = nullptr;  ///< [panels][rows][columns][channels][filters of the panel]
};

}  // namespace soundmark
