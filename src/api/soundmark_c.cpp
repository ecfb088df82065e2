#include "soundmark/soundmark_c.h"

#include <algorithm>
#include <stdexcept>

#include "base/error.h"
#include "soundmark/stream.h"

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
struct soundmark_classifier {
  soundmark::Classifier classifier;
};

struct soundmark_stream {
  soundmark::Stream stream;
  size_t channels;
};
// NOLINTEND(readability-identifier-naming)

namespace {

std::string& last_error() {
  thread_local std::string message;
  return message;
}

/// No exception may reach C.
template <class Result, class Action>
Result guarded(Result failure, const Action& action) {
  try {
    return action();
  } catch (const std::exception& error) {
    last_error() = error.what();
    return failure;
  }
}

template <class Action>
int status_of(const Action& action) {
  return guarded(-1, [&] { return action(), 0; });
}

template <class Pointer>
Pointer given(Pointer pointer, std::string_view name) {
  if (!pointer) throw soundmark::Error("the argument '{}' is null", name);
  return pointer;
}

const soundmark::Classifier& inside(const soundmark_classifier* classifier) {
  return given(classifier, "classifier")->classifier;
}

soundmark::Audio audio_of(const float* samples, size_t frames, int sample_rate, int channels) {
  return {{given(samples, "samples"), frames * std::max(channels, 0)}, sample_rate, channels};
}

/// Labels are views of whole strings, and so end with a zero.
soundmark_answer plain(const soundmark::Answer& answer, double start_s, double end_s) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  return {answer.label.data(),
          answer.confidence,
          answer.uncertain ? 1 : 0,
          answer.silent ? 1 : 0,
          answer.repeated ? 1 : 0,
          start_s,
          end_s};
}

}  // namespace

const char* soundmark_error() { return last_error().c_str(); }

soundmark_classifier* soundmark_load(const char* path, int threads) {
  return guarded<soundmark_classifier*>(
      nullptr, [&] { return new soundmark_classifier{soundmark::Classifier::load(given(path, "path"), threads)}; });
}

soundmark_classifier* soundmark_load_memory(const void* bytes, size_t size, int threads) {
  return guarded<soundmark_classifier*>(nullptr, [&] {
    return new soundmark_classifier{
        soundmark::Classifier::from_memory({static_cast<const std::byte*>(given(bytes, "bytes")), size}, threads)};
  });
}

void soundmark_free(soundmark_classifier* classifier) { delete classifier; }

size_t soundmark_label_count(const soundmark_classifier* classifier) {
  return guarded<size_t>(0, [&] { return inside(classifier).labels().size(); });
}

const char* soundmark_label(const soundmark_classifier* classifier, size_t index) {
  return guarded<const char*>(nullptr, [&] {
    const std::vector<std::string>& labels = inside(classifier).labels();
    if (index >= labels.size())
      throw soundmark::Error("there are {} labels, so none has the index {}", labels.size(), index);
    return labels[index].c_str();
  });
}

int soundmark_sample_rate(const soundmark_classifier* classifier) {
  return guarded(-1, [&] { return inside(classifier).sample_rate(); });
}

int soundmark_least_sample_rate(const soundmark_classifier* classifier) {
  return guarded(-1, [&] { return inside(classifier).least_sample_rate(); });
}

double soundmark_window_s(const soundmark_classifier* classifier) {
  return guarded(-1.0, [&] { return inside(classifier).window_s(); });
}

double soundmark_threshold(const soundmark_classifier* classifier) {
  return guarded(-1.0, [&] { return inside(classifier).threshold(); });
}

size_t soundmark_embedding_size(const soundmark_classifier* classifier) {
  return guarded<size_t>(0, [&] { return inside(classifier).embedding_size(); });
}

int soundmark_classify(const soundmark_classifier* classifier, const float* samples, size_t frames, int sample_rate,
                       int channels, soundmark_answer* answer, float* probabilities) {
  return status_of([&] {
    const soundmark::Answer own = inside(classifier).classify(audio_of(samples, frames, sample_rate, channels));
    if (answer) *answer = plain(own, 0, static_cast<double>(frames) / sample_rate);
    if (probabilities) std::ranges::copy(own.probabilities, probabilities);
  });
}

int soundmark_embed(const soundmark_classifier* classifier, const float* samples, size_t frames, int sample_rate,
                    int channels, float* embedding) {
  return status_of([&] {
    std::ranges::copy(inside(classifier).embed(audio_of(samples, frames, sample_rate, channels)),
                      given(embedding, "embedding"));
  });
}

soundmark_stream* soundmark_stream_open(const soundmark_classifier* classifier, int sample_rate, int channels,
                                        double overlap, soundmark_listener listener, void* user) {
  return guarded<soundmark_stream*>(nullptr, [&] {
    const auto pass_on = [listener = given(listener, "listener"), user](const soundmark::WindowAnswer& window) {
      const soundmark_answer answer = plain(window, window.start_s, window.end_s);
      listener(&answer, window.probabilities.data(), user);
    };
    return new soundmark_stream{{inside(classifier), {sample_rate, channels, overlap}, pass_on},
                                static_cast<size_t>(channels)};
  });
}

int soundmark_stream_push(soundmark_stream* stream, const float* samples, size_t frames) {
  return status_of([&] {
    given(stream, "stream")
        ->stream.push({frames > 0 ? given(samples, "samples") : samples, frames * given(stream, "stream")->channels});
  });
}

int soundmark_stream_finish(soundmark_stream* stream) {
  return status_of([&] { given(stream, "stream")->stream.finish(); });
}

void soundmark_stream_free(soundmark_stream* stream) { delete stream; }
