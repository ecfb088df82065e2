#pragma once

#include <optional>

#include "audio/recording.h"
#include "data/dataset.h"

namespace soundmark {

/// Reads clips as mono samples. A file stays open from one of its stretches to the next, so reading them in order
/// takes time in proportion to its length. Failures are InputErrors that name the file.
class ClipReader {
 public:
  /// `dataset` must outlive the reader. The rate and the channel are as for a Recording.
  ClipReader(const Dataset& dataset, Index sample_rate, Index channel)
      : dataset_(dataset), sample_rate_(sample_rate), channel_(channel) {}

  /// Moves on to a clip, which the rest is about.
  ClipReader& open(Index clip);

  const AudioInfo& info() const { return info_; }
  Index size() const { return size_; }

  /// As Recording::piece.
  std::span<const float> piece(Index start, Index length);

  /// That function, for as long as the reader lives.
  auto source() { return std::bind_front(&ClipReader::piece, this); }

 private:
  const Dataset& dataset_;
  Index sample_rate_;
  Index channel_;
  std::string name_;
  std::optional<Recording> recording_;
  AudioInfo info_;
  Index begin_ = 0;
  Index size_ = 0;
  std::vector<float> repeated_;
};

/// Neighbours in a selection that lie in one file, as positions in it.
struct FileRun {
  Index begin = 0;
  Index end = 0;
};

std::vector<FileRun> file_runs(const Dataset& dataset, const Selection& clips);

/// Reads many clips in parallel, with one reader for each file.
struct ClipPass {
  /// Calls `read` with a reader and each clip, and then `take` with its position in `clips` and the result, one at a
  /// time and in order.
  template <class Read, class Take>
  void in_order(const Selection& clips, const Read& read, const Take& take) const {
    using Results = std::vector<std::invoke_result_t<Read, ClipReader&, Index>>;
    const std::vector<FileRun> runs = file_runs(dataset, clips);
    const auto read_run = [&](Index run) {
      ClipReader reader(dataset, sample_rate, channel);
      Results results;
      for (Index i = runs[run].begin; i < runs[run].end; ++i) results.push_back(read(reader, clips[i]));
      return results;
    };
    threads.in_order<Results>(std::ssize(runs), read_run, [&](Index run, Results& results) {
      for (Index i = 0; i < std::ssize(results); ++i) take(runs[run].begin + i, results[i]);
    });
  }

  const Dataset& dataset;
  Index sample_rate;
  Index channel;
  ThreadPool& threads;
};

}  // namespace soundmark
