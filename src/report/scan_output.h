#pragma once

#include <functional>

#include "timeline/summary.h"

namespace soundmark {

enum class ScanFormat { table, json, csv, audacity, raven, windows, intervals, days };

/// What the outputs of a scan need to know of it.
struct ScanFacts {
  std::vector<std::string> labels;
  double top_hz = 0;
  LevelScale scale;
  double interval_s = 3600;
  Periods periods = {7, 19, 23};
  std::vector<std::string> method;  ///< Sentences for the report.
};

/// Writes one output of a scan as it goes. A header comes first, even if no row follows.
class ScanWriter : public ScanListener {
 public:
  using Write = std::function<void(std::string_view)>;

  /// `facts` must outlive the writer. With `json`, windows, intervals and days are JSON Lines in place of CSV. Files
  /// are named relative to `base`, unless that is empty.
  ScanWriter(ScanFormat format, bool json, const ScanFacts& facts, Write write, Path base = {});

  void scored(const Source& source, const Slice& slice) override;
  void decided(const Segment& segment, const Slice& slice) override;
  void closed(const Segment& segment) override;

  /// Writes the summaries.
  void finish();

 private:
  void write_row(Json row) const;
  void write_table_row(const Segment& segment);
  void write_raven_row(const Segment& segment);
  Json window_row(const Source& source, const Slice& slice) const;

  ScanFormat format_;
  bool json_;
  const ScanFacts& facts_;
  Write write_;
  Path base_;
  IntervalSums sums_;
  const Source* last_source_ = nullptr;
  Index rows_ = 0;
};

/// "1:02:03.5".
std::string elapsed_text(double seconds);

/// A table of each scene's time, share and LAeq, with its header first.
std::vector<std::vector<std::string>> scene_table(const SceneExposures& scenes, const LevelScale& scale);

}  // namespace soundmark
