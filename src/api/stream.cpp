#include "soundmark/stream.h"

#include <cmath>

#include "api/state.h"
#include "base/error.h"
#include "runtime/windower.h"

namespace soundmark {
namespace {

/// Longer pieces are taken in parts of this many frames, so that their size does not decide the memory.
constexpr size_t most_frames = 4096;

StreamOptions checked(StreamOptions options) {
  check_format(0, options.sample_rate, options.channels);
  if (std::isnan(options.overlap) || options.overlap < 0 || options.overlap > most_overlap) {
    throw InputError("an overlap of {} was asked for; give 0 to {}", options.overlap, most_overlap);
  }
  return options;
}

}  // namespace

struct Stream::State {
  State(const Classifier& model, const StreamOptions& format, Listener to)
      : classifier(model),
        options(checked(format)),
        listener(std::move(to)),
        windower(options.sample_rate, model.state().scorer.front_end(), options.overlap),
        take(std::bind_front(&State::score, this)) {
    if (!listener) throw InputError("a stream needs a listener");
    if (options.channels == 1) return;
    planes.reserve(most_frames * options.channels);
    mixer.reserve(most_frames);
  }

  void score(Index start, Index length, std::span<const float> window) {
    const double rate = classifier.sample_rate();
    classifier.state().scorer.score_window(window, scores);
    scores.repeated = is_short(length, std::ssize(window));
    classifier.state().fill(scores, answer);
    answer.start_s = static_cast<double>(start) / rate;
    answer.end_s = static_cast<double>(start + length) / rate;
    answering = true;
    listener(answer);
    answering = false;
  }

  void check_usable() const {
    if (answering) throw InputError("the stream's listener threw, or called the stream itself; open another");
  }

  Classifier classifier;
  StreamOptions options;
  Listener listener;
  Mixer mixer{"the stream", 0};
  Windower windower;
  Windower::Take take;
  std::vector<float> planes;
  Scores scores;
  WindowAnswer answer;
  bool finished = false;
  bool answering = false;
};

Stream::Stream(const Classifier& classifier, const StreamOptions& options, Listener listener)
    : state_(std::make_unique<State>(classifier, options, std::move(listener))) {}

Stream::~Stream() = default;
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;

void Stream::push(std::span<const float> samples) {
  State& s = *state_;
  s.check_usable();
  if (s.finished) throw InputError("the stream is finished; open another for more audio");
  check_format(samples.size(), s.options.sample_rate, s.options.channels);
  while (!samples.empty()) {
    const size_t count = std::min(samples.size(), most_frames * s.options.channels);
    const AudioBlock block = deinterleave({samples.first(count), s.options.sample_rate, s.options.channels}, s.planes);
    s.windower.push(s.mixer.audible(block), s.take);
    samples = samples.subspan(count);
  }
}

void Stream::finish() {
  state_->check_usable();
  state_->finished = true;
  state_->windower.finish(state_->take);
}

}  // namespace soundmark
