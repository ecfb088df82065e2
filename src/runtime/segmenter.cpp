#include "runtime/segmenter.h"

#include <algorithm>

#include "kernels/elementwise.h"
#include "kernels/layout.h"

namespace soundmark {

Segmenter::Segmenter(const Model& model)
    : layout_(model.front_end.layout(model.front_end.window_samples())),
      count_(model.front_end.segments_per_window()),
      frames_(model.front_end.frames_per_segment()),
      silence_ceilings_(silence_ceilings(model)),
      shift_(model.tensors.at(input_mean).clone()),
      scale_(model.tensors.at(input_scale).clone()) {
  std::ranges::transform(shift_.values, scale_.values, shift_.data(),
                         [](float mean, float scale) { return -mean * scale; });
}

void Segmenter::standardise(float* features) const {
  const Index mels = layout_.mels;
  for (Index c = 0; c < layout_.channels(); ++c) {
    const auto frames = kernels::Image::packed(features + layout_.first_rows[c] * mels, 1, layout_.frames(c), 1, mels);
    kernels::scale_and_shift(frames, scale_.data() + c * mels, shift_.data() + c * mels, frames);
  }
}

const float* Segmenter::start_of(const float* features, Index channel, Index segment) const {
  return features +
         (layout_.first_rows[channel] + spread(segment, count_, layout_.frames(channel) - frames_)) * layout_.mels;
}

bool Segmenter::is_silent(const float* features, Index segment) const {
  const float* values = start_of(features, 0, segment);
  for (Index i = 0; i < frames_ * layout_.mels; ++i) {
    if (values[i] > silence_ceilings_[i % layout_.mels]) return false;
  }
  return true;
}

void Segmenter::cut(const float* features, Index channel, Index first, const kernels::Image& out) const {
  const Index mels = layout_.mels;
  for (Index n = 0; n < out.count; ++n) {
    const float* segment = start_of(features, channel, first + n);
    if (out.column_stride == 1) {
      kernels::transpose(segment, mels, out.width, mels, out.at(n, 0, 0), out.row_stride);
      continue;
    }
    for (Index mel = 0; mel < mels; ++mel) {
      float* row = out.at(n, mel, 0);
      for (Index t = 0; t < out.width; ++t) row[t * out.column_stride] = segment[t * mels + mel];
    }
  }
}

}  // namespace soundmark
