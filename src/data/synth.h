#pragma once

#include "base/files.h"
#include "base/observer.h"
#include "base/thread_pool.h"

namespace soundmark {

struct SynthOptions {
  Index classes = 6;
  Index locations = 8;  ///< For each class.
  Index clips = 4;      ///< For each location.
  Index devices = 1;
  double duration_s = 10;
  Index sample_rate = 44100;
  Index seed = 1;
};

/// Writes audio/ and then meta.csv. Each class is a texture with its own kinds of events. Each location shifts all of
/// that and lets in sounds of another class, so that a model can be wrong at a place that it has not heard.
void synthesise_dataset(const Path& folder, const SynthOptions& options, ThreadPool& threads, Observer& observer);

}  // namespace soundmark
