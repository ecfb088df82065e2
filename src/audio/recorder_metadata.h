#pragma once

#include "audio/clock_time.h"
#include "audio/riff.h"

namespace soundmark {

/// When a recording began, and on what.
struct Provenance {
  std::optional<ClockTime> start;
  std::string recorder;  ///< The same for the files of one recorder.
  Path folder;           ///< Above any that the recorder made for the day or the take.
};

/// The start is from GUANO, an AudioMoth comment, BWF or the file's name: the first that has one. The recorder is known
/// by its serial number, or else by the path without its dates and counters.
Provenance provenance(const Path& path, const WavChunks& chunks);

}  // namespace soundmark
