#pragma once

#include <string>
#include <vector>

#include "audio/clock_time.h"
#include "base/observer.h"
#include "base/thread_pool.h"

namespace soundmark {

/// The name that stands for standard input.
constexpr std::string_view live_name = "-";

/// One recording to scan.
struct Source {
  bool is_live() const { return name == live_name; }

  std::string name;
  std::optional<ClockTime> start;
  std::string recorder;  ///< Its own name, if it has no clock.
  Index bytes = 0;
  bool follows = false;    ///< It starts where the one before it ends.
  double gap_start_s = 0;  ///< A stretch that does not count in the levels of summaries.
  double gap_end_s = 0;
};

/// A file or a folder that the user named, with its recordings.
struct Given {
  std::string name;
  std::vector<std::string> files;
};

struct SourceOptions {
  std::optional<ClockTime> start;  ///< That of the first recording. The others follow it without gaps.
  std::optional<int> utc_offset_minutes;
  bool sites = false;  ///< Each that is given counts as one recorder.
};

/// The recordings with their clock times, each once. Those of one recorder are brought together in the order of time.
/// A file that cannot be read is kept, to fail in its turn.
std::vector<Source> plan_sources(const std::vector<Given>& given, const SourceOptions& options, ThreadPool& threads,
                                 Observer& observer);

/// Part `shard`, counted from 1, of `shards` runs with about equally many bytes.
std::vector<Source> shard_of(const std::vector<Source>& sources, Index shard, Index shards);

}  // namespace soundmark
