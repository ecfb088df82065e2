// Names the scene of a recording. It needs C++20. Failures are exceptions derived from std::runtime_error, whose
// message has the cause.

#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)

namespace soundmark {

/// Samples at full scale 1, so divide 16-bit ones by 32768, and at any rate from 1 to 768 kHz. Channels are
/// interleaved. Their mean is classified, or the first where the mean cancels.
struct Audio {
  std::span<const float> samples;
  int sample_rate = 0;
  int channels = 1;
};

struct Answer {
  std::string_view label;            ///< The most probable, or "silence". It lasts as long as the classifier.
  float confidence = 0;              ///< Its probability; 1 for silence.
  std::vector<float> probabilities;  ///< In the order of Classifier::labels(). Equal for silence.
  bool uncertain = false;            ///< The confidence is below the model's threshold.
  bool silent = false;               ///< Every sample is zero, at the model's rate.
  bool repeated = false;             ///< The audio was shorter than a window, and was repeated to fill it.
};

/// A trained model, ready to run. Any number of threads may use one at once. Copies share the model.
class Classifier {
 public:
  /// `path` is a model file, or a folder of them as an ensemble. One call may use up to `threads` threads, its caller's
  /// among them; 0 is all that the process may use.
  static Classifier load(const std::filesystem::path& path, int threads = 1);

  /// The same from the bytes of a model file, which need not outlast the call.
  static Classifier from_memory(std::span<const std::byte> model, int threads = 1);

  const std::vector<std::string>& labels() const;

  /// Audio at this rate needs no resampling.
  int sample_rate() const;

  /// Audio below this rate lacks much of the band that the model uses, and misleads it unless it was trained on such.
  int least_sample_rate() const;

  /// Longer audio is covered by windows of this length, whose probabilities are averaged.
  double window_s() const;

  /// 0 for a model that was not calibrated.
  double threshold() const;

  Answer classify(const Audio& audio) const;

  /// Spreads the clips over the threads.
  std::vector<Answer> classify(std::span<const Audio> clips) const;

  /// What the model's last layer sees, averaged over the audio: `embedding_size()` values.
  std::vector<float> embed(const Audio& audio) const;
  std::size_t embedding_size() const;

  /// For the library's own use.
  struct State;
  State& state() const { return *state_; }

 private:
  explicit Classifier(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace soundmark

#pragma GCC visibility pop
