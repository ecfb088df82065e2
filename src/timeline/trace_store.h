#pragma once

#include <optional>

#include "timeline/analysis.h"

namespace soundmark {

/// Keeps the slices of finished recordings in a folder, under a hash of the audio's bytes, the model and the options.
/// An entry is whole or absent, so processes may share the folder.
class TraceStore {
 public:
  using Analyse = std::function<AudioInfo(const TakeSlice&)>;

  TraceStore(Path folder, const Path& model, const AnalysisOptions& options);

  /// Passes on the stored slices of `audio`, or else those of `analyse`, which it then stores.
  AudioInfo slices(const Path& audio, const Analyse& analyse, const TakeSlice& take);

  /// How many recordings were found finished.
  Index reused() const { return reused_; }

 private:
  Path folder_;
  std::string settings_;
  Index reused_ = 0;
};

}  // namespace soundmark
