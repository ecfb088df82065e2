#pragma once

#include "audio/decoder.h"
#include "audio/recording.h"
#include "runtime/scorer.h"
#include "timeline/slice.h"

namespace soundmark {

/// All that a recording's slices depend on, beside the model.
struct AnalysisOptions {
  double overlap = 0.5;
  Index channel = 0;        ///< What the model hears, counted from 1; 0 is the mean.
  Index level_channel = 0;  ///< What is measured; 0 is `channel`, or if that is 0 too the loudest.
  RawFormat raw;

  Index measured_channel() const { return level_channel > 0 ? level_channel : channel; }
};

/// Scores and measures a whole recording in fixed memory, and passes its slices on in order. With `live`, each goes out
/// as soon as its window is whole. Otherwise windows are scored in parallel, while the next are decoded.
AudioInfo analyse(Decoder& decoder, bool live, const Scorer& scorer, const AnalysisOptions& options,
                  ThreadPool& threads, const TakeSlice& take);

}  // namespace soundmark
