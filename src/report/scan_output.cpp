#include "report/scan_output.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "data/table.h"
#include "report/evaluation_output.h"

namespace soundmark {
namespace {

/// Neither Audacity nor Raven reads quotes, and training passes over labels with a question mark.
std::string track_label(const Segment& segment) {
  return guarded(printable(segment.label_text)) + (segment.uncertain ? "?" : "");
}

std::string table_text(const Cells& cells, size_t label_width) {
  return fmt::format("{:<10}  {:<10}  {:<{}}  {:>6}  {:>6}  {:>6}  {:>6}  {:>6}  {}\n", cells[0], cells[1], cells[2],
                     label_width, cells[3], cells[4], cells[5], cells[6], cells[7], cells[8]);
}

size_t label_width(const ScanFacts& facts) {
  return std::max<size_t>(7, std::ranges::max(facts.labels, {}, &std::string::size).size());
}

}  // namespace

ScanWriter::ScanWriter(ScanFormat format, bool json, const ScanFacts& facts, Write write, Path base)
    : format_(json && format < ScanFormat::windows ? ScanFormat::json : format),
      json_(json || format == ScanFormat::json),
      facts_(facts),
      write_(std::move(write)),
      base_(std::move(base)),
      sums_(format == ScanFormat::intervals ? facts.interval_s : 3600) {
  if (json_) return;
  const Source nothing;
  switch (format_) {
    case ScanFormat::table:
      write_(table_text({"From", "To", "Scene", "Sure", "LAeq", "LAFmax", "LA10", "LA90", facts.scale.unit()},
                        label_width(facts)));
      break;
    case ScanFormat::raven:
      write_(
          "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq "
          "(Hz)\tAnnotation\tConfidence\tLAeq\n");
      break;
    case ScanFormat::csv: write_(csv_header(segment_json({&nothing}, facts.scale))); break;
    case ScanFormat::intervals: write_(csv_header(blank_interval_row())); break;
    case ScanFormat::days: write_(csv_header(blank_day_row())); break;
    case ScanFormat::windows: {
      Cells cells = {"file", "start_s", "end_s", "start_time"};
      cells.insert(cells.end(), facts.labels.begin(), facts.labels.end());
      write_("\ufeff" + table_line(cells, ','));
      break;
    }
    default: break;
  }
}

void ScanWriter::write_row(Json row) const {
  if (!base_.empty() && row.contains("file") && row["file"] != live_name) {
    const Path file = row["file"].get<std::string>();
    if (file.is_relative())
      row["file"] = (weakly_canonical(absolute(file).parent_path()) / file.filename()).lexically_relative(base_);
  }
  if (json_) {
    for (const char* key : {"start_time", "end_time"}) {
      if (row.contains(key) && row[key].is_null()) row.erase(key);
    }
  }
  write_(json_ ? json_line(row) : csv_row(row));
}

Json ScanWriter::window_row(const Source& source, const Slice& slice) const {
  Json row = {{"file", source.name},
              {"start_s", rounded(slice.facts.window_start_s, 6)},
              {"end_s", rounded(slice.facts.window_end_s, 6)},
              {"start_time", source.start ? Json(source.start->after(slice.facts.window_start_s).text()) : Json()}};
  for (size_t c = 0; c < facts_.labels.size(); ++c)
    row["probabilities"][facts_.labels[c]] = rounded(slice.probabilities[c], 7);
  return row;
}

void ScanWriter::scored(const Source& source, const Slice& slice) {
  if (format_ == ScanFormat::windows && slice.facts.window_end_s > 0) write_row(window_row(source, slice));
}

void ScanWriter::decided(const Segment& segment, const Slice& slice) {
  if (format_ == ScanFormat::table || format_ >= ScanFormat::intervals) sums_.decided(segment, slice);
}

void ScanWriter::write_table_row(const Segment& segment) {
  const Source& source = *segment.source;
  if (std::exchange(last_source_, &source) != &source) {
    write_(fmt::format("{}{}, levels of channel {}:\n", printable(source.name),
                       source.start ? ", from " + source.start->text() : "", segment.channel));
  }
  const auto time = [&](double seconds) {
    return source.start ? source.start->after(seconds).text().substr(11, 8) : elapsed_text(seconds);
  };
  const auto level = [&](double power) { return fmt::format("{:.1f}", facts_.scale.level(power)); };
  const LevelStatistics& levels = segment.levels;
  std::string line =
      table_text({time(segment.start_s), time(segment.end_s), printable(segment.label_text),
                  segment.silent() ? "" : percent(segment.confidence), level(levels.exposure().power()),
                  level(levels.fast_max()), level(levels.exceeded(0.1)), level(levels.exceeded(0.9)),
                  fmt::format("{}{}", segment.uncertain ? "uncertain " : "", levels.clipped() > 0 ? "clipped" : "")},
                 label_width(facts_));
  write_(line.erase(line.find_last_not_of(" \n") + 1) + '\n');
}

void ScanWriter::write_raven_row(const Segment& segment) {
  write_(fmt::format("{}\tSpectrogram 1\t{}\t{:.6f}\t{:.6f}\t0.0\t{:.1f}\t{}\t{:.4f}\t{:.2f}\n", ++rows_,
                     segment.channel, segment.start_s, segment.end_s, facts_.top_hz, track_label(segment),
                     segment.confidence, facts_.scale.level(segment.levels.exposure().power())));
}

void ScanWriter::closed(const Segment& segment) {
  sums_.closed(segment);
  switch (format_) {
    case ScanFormat::table: write_table_row(segment); break;
    case ScanFormat::raven: write_raven_row(segment); break;
    case ScanFormat::audacity:
      write_(fmt::format("{:.6f}\t{:.6f}\t{}\n", segment.start_s, segment.end_s, track_label(segment)));
      break;
    case ScanFormat::json:
    case ScanFormat::csv: write_row(segment_json(segment, facts_.scale)); break;
    default: break;
  }
}

void ScanWriter::finish() {
  if (format_ == ScanFormat::table && last_source_)
    write_('\n' + text_table(scene_table(sums_.scenes(), facts_.scale)));
  if (format_ < ScanFormat::intervals) return;
  for (const Json& row :
       format_ == ScanFormat::days ? day_rows(sums_, facts_.periods, facts_.scale) : sums_.rows(facts_.scale))
    write_row(row);
}

std::string elapsed_text(double seconds) {
  const Index tenths = std::llround(10 * seconds);
  return fmt::format("{}:{:02}:{:02}.{}", tenths / 36000, tenths / 600 % 60, tenths / 10 % 60, tenths % 10);
}

std::vector<Cells> scene_table(const SceneExposures& scenes, const LevelScale& scale) {
  std::vector<std::pair<std::string, Exposure>> sorted(scenes.begin(), scenes.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& scene) { return scene.second.seconds; });
  const Exposure all = total_of(scenes);
  sorted.emplace_back("All", all);
  std::vector<Cells> rows = {{"Scene", "Time", "Share", fmt::format("LAeq, {}", scale.unit())}};
  for (const auto& [scene, own] : sorted) {
    rows.push_back({scene, duration_text(own.seconds), percent(own.seconds / all.seconds),
                    own.measured() ? fmt::format("{:.1f}", scale.level(own.power())) : ""});
  }
  return rows;
}

}  // namespace soundmark
