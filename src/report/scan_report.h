#pragma once

#include "report/scan_output.h"
#include "report/strip.h"
#include "report/text_table.h"

namespace soundmark {

/// Gathers what report.html shows of a scan, in bounded memory.
class ScanReport : public ScanListener {
 public:
  /// `facts` must outlive the report, as must the scorer whose labels the segments name.
  explicit ScanReport(const ScanFacts& facts) : facts_(facts) {}

  void decided(const Segment& segment, const Slice& slice) override;
  void closed(const Segment& segment) override;
  void failed(std::string_view message) override;

  /// One page that needs no other file, and runs no script.
  std::string html(const std::string& title, const std::vector<std::string>& warnings) const;

 private:
  /// The strip of a recorder's day, or of a recording without a clock. Null once there are too many.
  Strip* strip_at(const Source& source, double at_s);
  Json colours() const;
  Json hour_charts(const Json& colours) const;

  const ScanFacts& facts_;
  IntervalSums hours_{3600};
  std::map<std::pair<std::string, Index>, Strip> strips_;  ///< By recorder and day, which is 0 without a clock.
  bool strips_left_out_ = false;
  std::vector<std::string> failures_;
  Index segments_ = 0;
  Index clipped_ = 0;
};

}  // namespace soundmark
