#include "api/state.h"

#include "base/error.h"
#include "kernels/layout.h"
#include "model/graph_builder.h"

namespace soundmark {
namespace {

Index checked_threads(int threads) {
  if (threads < 0 || threads > 1024)
    throw InputError("{} threads were asked for; give 1 to 1024, or 0 for all", threads);
  return threads == 0 ? available_threads() : threads;
}

/// `graph` with another output: what its last layers classify, averaged over the cells.
Graph embedding_graph(Graph graph) {
  const GraphBuilder builder(graph, "embedding.");
  std::vector<NodeId> parts;
  for (const NodeId id : graph.classifiers()) parts.push_back(builder.global_average(graph[id].inputs[0]));
  builder.concat(parts);
  return graph;
}

}  // namespace

Classifier::State::State(Ensemble model, int thread_count)
    : threads(checked_threads(thread_count)), ensemble(std::move(model)), scorer(ensemble, threads) {}

const std::deque<WindowNetwork>& Classifier::State::embedders() {
  std::call_once(embedders_made_, [&] {
    embedders_.clear();
    for (Model member : ensemble.members()) {
      member.graph = embedding_graph(member.graph);
      embedders_.emplace_back(member, threads);
    }
  });
  return embedders_;
}

void Classifier::State::fill(const Scores& scores, Answer& answer) const {
  answer.label = scorer.answer(scores);
  answer.probabilities.assign(scores.probabilities.begin(), scores.probabilities.end());
  answer.confidence = scores.silent ? 1 : answer.probabilities[scores.best()];
  answer.uncertain = scores.uncertain;
  answer.silent = scores.silent;
  answer.repeated = scores.repeated;
}

std::vector<float> embed(Classifier::State& state, Index samples, const SampleSource& source) {
  const Index length = state.scorer.front_end().window_samples();
  const std::vector<Index> starts = cover(samples, length);
  std::vector<float> mean;
  for (const Index start : starts) {
    const std::span<const float> window = source(start, length);
    size_t first = 0;
    for (const WindowNetwork& network : state.embedders()) {
      const size_t size = network.outputs();
      mean.resize(std::max(mean.size(), first + size));
      network.run(window, [&](std::span<float> values) {
        const float count = static_cast<float>(values.size() * starts.size()) / static_cast<float>(size);
        for (size_t i = 0; i < values.size(); ++i) mean[first + i % size] += values[i] / count;
      });
      first += size;
    }
  }
  return mean;
}

void check_format(size_t samples, int sample_rate, int channels) {
  if (sample_rate < lowest_sample_rate || sample_rate > highest_sample_rate || channels < 1 ||
      channels > most_channels) {
    throw InputError("the audio has {} channels at {} Hz; the limits are 1 to {} channels and {} to {} Hz", channels,
                     sample_rate, most_channels, lowest_sample_rate, highest_sample_rate);
  }
  if (samples % channels != 0) throw InputError("{} samples are not whole frames of {} channels", samples, channels);
}

AudioBlock deinterleave(const Audio& audio, std::vector<float>& planes) {
  const Index frames = std::ssize(audio.samples) / audio.channels;
  if (audio.channels == 1) return {audio.sample_rate, 1, frames, audio.samples.data()};
  planes.resize(audio.samples.size());
  kernels::transpose(audio.samples.data(), audio.channels, frames, audio.channels, planes.data(), frames);
  return {audio.sample_rate, audio.channels, frames, planes.data()};
}

}  // namespace soundmark
