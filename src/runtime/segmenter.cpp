#include "runtime/segmenter.h"

namespace soundmark {

Segmenter::Segmenter(const Model& model)
    : layout_(model.front_end.layout(model.front_end.window_samples())),
      count_(model.front_end.segments_per_window()),
      mean_(model.tensors.at(input_mean).clone()),
      scale_(model.tensors.at(input_scale).clone()) {}

void Segmenter::cut(const float* features, Index first, const kernels::Image& out) const {
  const Index mels = layout_.mels;
  for (Index n = 0; n < out.count; ++n) {
    for (Index c = 0; c < out.channels; ++c) {
      const Index start = spread(first + n, count_, layout_.frames(c) - out.width);
      const float* segment = features + (layout_.first_rows[c] + start) * mels;
      for (Index mel = 0; mel < mels; ++mel) {
        const float mean = mean_.values[c * mels + mel];
        const float scale = scale_.values[c * mels + mel];
        float* row = out.at(n, mel, 0) + c;
        for (Index t = 0; t < out.width; ++t) row[t * out.column_stride] = (segment[t * mels + mel] - mean) * scale;
      }
    }
  }
}

}  // namespace soundmark
