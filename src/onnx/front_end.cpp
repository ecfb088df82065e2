#include <algorithm>
#include <numbers>

#include "base/error.h"
#include "onnx/parts.h"

namespace soundmark::onnx {
namespace {

/// batch x frames x mels.
Value log_mel(Writer& out, const FrontEndOptions& options, Index resolution, const Value& waveform) {
  const Index n_fft = options.n_fft[resolution];
  const bool reflect = options.padding == FrontEndOptions::Padding::reflect;
  if (reflect && n_fft / 2 >= options.window_samples()) {
    throw InputError("ONNX cannot reflect a window of {} samples for an FFT of {}", options.window_samples(), n_fft);
  }
  const Value padded =
      out.node("Pad", {waveform, out.list({0, n_fft / 2, 0, n_fft / 2})}, {{"mode", reflect ? "reflect" : "constant"}});
  const Value spectra =
      out.node("STFT", {out.reshape(padded, {0, 0, 1}), out.integers({}, {options.hop(resolution)}),
                        out.floats({n_fft}, frame_window(options.taper, options.frame_length(resolution), n_fft))});
  const Value power = out.node("ReduceSumSquare", {spectra}, {{"axes", Integers{3}}, {"keepdims", 0}});

  const Index bins = n_fft / 2 + 1;
  std::vector<float> weights(bins * options.n_mels);
  Index mel = 0;
  for (const kernels::MelBand& band : mel_bands(options.mel_options(resolution))) {
    for (Index i = 0; i < std::ssize(band.weights); ++i)
      weights[(band.first_bin + i) * options.n_mels + mel] = band.weights[i];
    ++mel;
  }
  const Value bands = out.node("MatMul", {power, out.floats({bins, options.n_mels}, weights)});
  const Value floor = out.number(options.floor);
  if (options.scale == FrontEndOptions::Scale::ln) return out.node("Log", {out.node("Add", {bands, floor})});
  return out.node("Mul", {out.node("Log", {out.node("Max", {bands, floor})}), out.number(10 / std::numbers::ln10)});
}

/// It has four frames fewer than `x`.
Value delta(Writer& out, const Value& x, Index frames) {
  const auto difference = [&](Index reach) {
    const Value own = out.node("Sub", {out.slice(x, 1, 2 + reach, frames), out.slice(x, 1, 2 - reach, frames)});
    return out.node("Mul", {own, out.number(static_cast<double>(reach) / 10)});
  };
  return out.node("Add", {difference(1), difference(2)});
}

/// From batch x frames x mels to batch x segments x 1 x frames x mels.
Value cut_segments(Writer& out, const FrontEndOptions& options, const Value& plane, Index frames) {
  const Index count = options.segments_per_window();
  const Index width = options.frames_per_segment();
  Integers places;
  for (Index i = 0; i < count * width; ++i) places.push_back(spread(i / width, count, frames - width) + i % width);
  return out.node("Gather", {plane, out.integers({count, 1, width}, places)}, {{"axis", 1}});
}

}  // namespace

Value add_front_end(Writer& out, const Model& model, const Value& waveform, const Value& peak) {
  const FrontEndOptions& options = model.front_end;
  const FeatureLayout layout = options.layout(options.window_samples());
  const Value signal =
      options.peak_normalise ? out.node("Div", {waveform, out.node("Max", {peak, out.number(1e-20)})}) : waveform;
  std::vector<Value> channels;
  for (Index r = 0; r < options.resolutions(); ++r) {
    const Index frames = layout.frames(std::ssize(channels));
    std::vector<Value> planes = {log_mel(out, options, r, signal)};
    if (options.deltas) {
      const Value slopes = delta(out, planes[0], frames + 4);
      planes = {out.slice(planes[0], 1, 4, frames), out.slice(slopes, 1, 2, frames), delta(out, slopes, frames)};
    }
    for (const Value& plane : planes) channels.push_back(cut_segments(out, options, plane, frames));
  }
  const Value joined =
      out.node("Transpose", {out.node("Concat", channels, {{"axis", 2}})}, {{"perm", Integers{0, 1, 2, 4, 3}}});
  const auto bands = [&](const char* name) {
    return out.floats({options.channels(), options.n_mels, 1}, model.tensors.at(name).values);
  };
  return out.node("Mul", {out.node("Sub", {joined, bands(input_mean)}), bands(input_scale)});
}

}  // namespace soundmark::onnx
