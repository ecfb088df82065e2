#include "api/state.h"
#include "base/error.h"
#include "dsp/resampler.h"
#include "model/model_file.h"

namespace soundmark {
namespace {

/// A caller's audio as mono samples at the model's rate, copied only where it has to be.
class MonoAudio {
 public:
  MonoAudio(const Audio& audio, Index sample_rate) {
    check_format(audio.samples.size(), audio.sample_rate, audio.channels);
    if (audio.samples.empty()) throw InputError("the audio has no samples");
    samples_ = mixer_.audible(deinterleave(audio, planes_));
    if (audio.sample_rate == sample_rate) return;
    resampled_ = resample(samples_, audio.sample_rate, static_cast<double>(sample_rate));
    // A sample or two at a high rate can resample to none.
    if (resampled_.empty()) resampled_.push_back(0);
    samples_ = resampled_;
  }

  Index size() const { return std::ssize(samples_); }

  SampleSource source() {
    return [this](Index start, Index length) { return piece_of(samples_, start, length, repeated_); };
  }

 private:
  Mixer mixer_{"the audio", 0};
  std::vector<float> planes_;
  std::vector<float> resampled_;
  std::vector<float> repeated_;
  std::span<const float> samples_;
};

}  // namespace

Classifier Classifier::load(const std::filesystem::path& path, int threads) {
  return Classifier(std::make_shared<State>(load_ensemble(path), threads));
}

Classifier Classifier::from_memory(std::span<const std::byte> model, int threads) {
  return Classifier(std::make_shared<State>(Ensemble(models_from_bytes(bytes_of(model))), threads));
}

const std::vector<std::string>& Classifier::labels() const { return state_->scorer.labels(); }
int Classifier::sample_rate() const { return static_cast<int>(state_->scorer.front_end().sample_rate); }
int Classifier::least_sample_rate() const { return soundmark::least_sample_rate(state_->scorer.front_end().top_hz()); }

double Classifier::window_s() const { return state_->scorer.front_end().window_s; }
double Classifier::threshold() const { return state_->scorer.threshold(); }

Answer Classifier::classify(const Audio& audio) const {
  MonoAudio mono(audio, sample_rate());
  Answer answer;
  state_->fill(state_->scorer.score(mono.size(), mono.source()), answer);
  return answer;
}

std::vector<Answer> Classifier::classify(std::span<const Audio> clips) const {
  std::vector<Answer> answers(clips.size());
  state_->threads.for_each(std::ssize(clips), [&](Index i) {
    answers[i] = concerning(fmt::format("clip {}", i), [&] { return classify(clips[i]); });
  });
  return answers;
}

std::vector<float> Classifier::embed(const Audio& audio) const {
  MonoAudio mono(audio, sample_rate());
  return soundmark::embed(*state_, mono.size(), mono.source());
}

size_t Classifier::embedding_size() const {
  size_t size = 0;
  for (const WindowNetwork& network : state_->embedders()) size += network.outputs();
  return size;
}

}  // namespace soundmark
