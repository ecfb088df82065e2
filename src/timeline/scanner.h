#pragma once

#include <atomic>

#include "base/observer.h"
#include "timeline/timeline.h"
#include "timeline/trace_store.h"

namespace soundmark {

/// Takes recordings through analysis and smoothing, one after another.
struct Scanner {
  /// Passes over recordings that fail, and returns how many did not. Those that follow another get their start here.
  Index run(std::vector<Source>& sources, ScanListener& listener) const;

  /// For live audio: the longest time from a change of scene to its row.
  double delay_s() const;

  const Scorer& scorer;
  AnalysisOptions analysis;
  TimelineOptions timeline;
  ThreadPool& threads;
  Observer& observer;
  TraceStore* traces = nullptr;
  const std::atomic<bool>* stop = nullptr;  ///< Ends live audio, and must be there for it.
};

}  // namespace soundmark
