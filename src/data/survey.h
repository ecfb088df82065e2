#pragma once

#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "data/dataset.h"

namespace soundmark {

/// How much of a data set has one class or device.
struct Share {
  std::string name;
  Index clips = 0;
  Index groups = 0;
};

/// What a data set holds, and what is wrong with it.
struct Survey {
  double total_s() const { return std::accumulate(durations_s.begin(), durations_s.end(), 0.0); }
  double median_s() const { return durations_s[durations_s.size() / 2]; }

  std::vector<Share> classes;
  std::vector<Share> devices;
  std::vector<double> durations_s;                   ///< Sorted.
  std::map<std::pair<Index, Index>, Index> formats;  ///< Clips, by sample rate and channels.
  std::vector<std::string> problems;
  std::vector<std::string> unusable;  ///< A line for each file that cannot be read.
};

/// Fingerprints and decodes every file.
void survey_audio(Dataset& dataset, Index channel, ThreadPool& threads, Observer& observer, Survey& survey);

/// Counts, and checks the data set's folds, or the `fold_count` that would be made for it.
void survey_lists(const Dataset& dataset, Index fold_count, Survey& survey);

}  // namespace soundmark
