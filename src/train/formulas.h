// Arithmetic on single values that the CPU's loops and the CUDA kernels share.

#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define SOUNDMARK_ANYWHERE __host__ __device__ inline
#else
#define SOUNDMARK_ANYWHERE inline
#endif

namespace soundmark {

/// The constants of one update. SGD, Adam, AdamW and Nadam differ in nothing else.
struct Update {
  float gradient_scale = 1;
  float l2 = 0;      ///< Weight decay that is added to the gradient.
  float shrink = 1;  ///< Weight decay that is not.
  float mean_keep = 0;
  float mean_gain = 1;
  float square_keep = 0;
  float square_gain = 0;
  float square_scale = 0;
  float epsilon = 1;
  float gradient_rate = 0;
  float mean_rate = 0;
  float orthogonal_rate = 0;  ///< For the weights that Muon updates instead.
};

/// `mean` and `square` are the running moments of the gradient.
SOUNDMARK_ANYWHERE void apply_update(const Update& u, float gradient, float& weight, float& mean, float& square) {
  const float g = gradient * u.gradient_scale + u.l2 * weight;
  mean = u.mean_keep * mean + u.mean_gain * g;
  square = u.square_keep * square + u.square_gain * g * g;
  weight =
      u.shrink * weight - (u.gradient_rate * g + u.mean_rate * mean) / (sqrtf(square * u.square_scale) + u.epsilon);
}

/// The share of each batch in batch norm's running statistics.
constexpr float norm_momentum = 0.1F;

/// What batch norm does to one channel of one batch: x * scale + shift.
struct NormChannel {
  float mean;
  float inverse_deviation;
  float scale;
  float shift;
};

/// The sums over `count` values of x - centre, and of its square. A centre near the values keeps the variance exact.
struct Moments {
  float centre;
  float sum;
  float squares;
  float count;

  SOUNDMARK_ANYWHERE float mean() const { return centre + sum / count; }
  SOUNDMARK_ANYWHERE float variance() const { return fmaxf(squares - sum * sum / count, 0) / count; }

  SOUNDMARK_ANYWHERE NormChannel normalise(float weight, float bias, float epsilon) const {
    const float inverse = 1 / sqrtf(variance() + epsilon);
    return {mean(), inverse, weight * inverse, bias - mean() * weight * inverse};
  }

  SOUNDMARK_ANYWHERE void update(float& running_mean, float& running_var) const {
    running_mean += norm_momentum * (mean() - running_mean);
    running_var += norm_momentum * (variance() * count / fmaxf(count - 1, 1) - running_var);
  }
};

/// With g for the gradient after batch norm, that of x is g * scale + x * slope + offset.
struct NormGradient {
  float weight;
  float bias;
  float slope;
  float offset;
};

/// From the sums of g and of g * (x - mean).
SOUNDMARK_ANYWHERE NormGradient norm_gradient(const NormChannel& channel, float sum, float product, float count) {
  const float weight = product * channel.inverse_deviation;
  const float slope = -channel.scale * weight * channel.inverse_deviation / count;
  return {weight, sum, slope, -channel.scale * sum / count - slope * channel.mean};
}

SOUNDMARK_ANYWHERE uint32_t scramble(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x85ebca6bU;
  x = (x ^ (x >> 13)) * 0xc2b2ae35U;
  return x ^ (x >> 16);
}

/// Number `i` of the stream that an example's `key` and a layer's `salt` choose, uniform strictly between -1 and 1.
/// Being a pure function, it is the same on every device, for any number of threads or ranks.
SOUNDMARK_ANYWHERE float keyed_uniform(uint32_t key, uint32_t salt, uint32_t i) {
  const uint32_t stream = scramble(key + 0x9e3779b9U * salt);
  const uint32_t bits = scramble((i * 0x9e3779b9U + key) ^ stream);
  return static_cast<float>(static_cast<int32_t>(bits >> 8 | 1U) - (1 << 23)) * 0x1p-23F;
}

}  // namespace soundmark
