#pragma once

#include "base/observer.h"
#include "timeline/analysis.h"
#include "timeline/timeline.h"

namespace soundmark {

/// What a user chooses for a scan, on the command line or in Python.
struct ScanSettings {
  static constexpr double usual_calibrator_db = 94;

  void declare(Fields& fields);

  /// Throws UsageError for a time or a zone that cannot be read.
  SourceOptions source_options() const;

  /// Sets the scale of the levels, and with a calibrator in one channel only, the channel to measure.
  void calibrate(Observer& observer);

  /// The recordings of what is given. It comes after `calibrate`.
  std::vector<Source> plan(const std::vector<Given>& given, ThreadPool& threads, Observer& observer) const;

  /// A sentence on where the scale of the levels comes from.
  std::string calibration_text() const;

  AnalysisOptions analysis;
  TimelineOptions timeline;
  std::string start;
  std::string utc_offset;
  std::string calibrator;
  double calibrator_db = usual_calibrator_db;
  double full_scale_db = 0;
  bool sites = false;
  CalibratorTone tone;
};

}  // namespace soundmark
