#pragma once

#include <string>
#include <vector>

#include "metrics/history.h"
#include "metrics/metrics.h"

namespace soundmark {

/// What a report tells of. The parts that are empty are left out.
struct RunReport {
  std::string title;
  std::vector<std::string> warnings;
  std::vector<History> histories;
  const Trials* trials = nullptr;
  const Evaluation* evaluation = nullptr;  ///< Of those.
  std::string recipe;
  Index channel = 0;  ///< Of the audio that the worst mistakes' spectrograms show.
};

/// One page of HTML that needs no other file, and runs no script.
std::string report_html(const RunReport& report);

}  // namespace soundmark
