#include "timeline/scan_settings.h"

#include <chrono>
#include <set>

#include "base/error.h"
#include "runtime/windower.h"

namespace soundmark {

void ScanSettings::declare(Fields& f) {
  f.add("channel", &analysis.channel, {0, most_channels},
        "Classify this channel, counted from 1; 0 is the mean of all");
  f.add("overlap", &analysis.overlap, {0, most_overlap}, "The share of a window that the next has too");
  f.add("switch_cost", &timeline.switch_cost, {0, 1000}, "More gives longer segments; 0 is no smoothing");
  f.add("split", &timeline.split_s, {0, 1e9}, "Also end a segment once it has this many seconds");
  f.add("silence", &timeline.silence_db, {-199, 0}, "A-weighted dBFS below which there is silence");
  f.add("threshold", &timeline.threshold, {-1, 1},
        "The probability below which a scene is uncertain; -1 is the model's");
  f.add("sites", &sites, {}, "Each file or folder that is named is one site, whatever its recorders and cards");
  f.add("start", &start, {}, "The clock time of the first sample, such as 2024-05-28T23:59:55, or now");
  f.add("utc_offset", &utc_offset, {}, "The zone to report in, such as +02:00, and that of times without one");
  f.add("level_channel", &analysis.level_channel, {0, most_channels},
        "Measure this one; 0 is --channel, or else the loudest");
  f.add("calibrator", &calibrator, {}, "A recording of a calibrator's tone, made with the same gain");
  f.add("calibrator_db", &calibrator_db, {0, 200}, "Its level");
  f.add("full_scale_db", &full_scale_db, {0, 250}, "Or the peak level in dB SPL at which the recorder clips");
}

SourceOptions ScanSettings::source_options() const {
  if (sites && !start.empty())
    throw UsageError("--start makes all files one recording, so it does not go with --sites");
  SourceOptions options{parse_clock_time(start), parse_utc_offset(utc_offset), sites};
  if (start == "now")
    options.start = {std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1), 0};
  if (!start.empty() && !options.start)
    throw UsageError("--start {} is not a time such as 2024-05-28T23:59:55+02:00", start);
  if (!utc_offset.empty() && !options.utc_offset_minutes)
    throw UsageError("--utc-offset {} is not a zone such as -5 or +05:30", utc_offset);
  return options;
}

void ScanSettings::calibrate(Observer& observer) {
  if (!calibrator.empty() && full_scale_db > 0) throw UsageError("give --calibrator or --full-scale-db, not both");
  if (calibrator.empty() && calibrator_db != usual_calibrator_db) {
    throw UsageError("--calibrator-db is the level of the tone in --calibrator FILE, which is missing");
  }
  timeline.scale = {full_scale_db, full_scale_db > 0};
  if (calibrator.empty()) return;
  tone = measure_calibrator(calibrator, analysis.measured_channel());
  timeline.scale = {calibrator_db - decibels(tone.power), true};
  analysis.level_channel = tone.channel;
  observer.note(calibration_text());
}

std::string ScanSettings::calibration_text() const {
  if (!timeline.scale.calibrated)
    return "No calibration was given, so levels are relative to the recorder's full scale, and are not sound pressure "
           "levels.";
  if (calibrator.empty()) return fmt::format("Full scale was given as {} dB SPL.", full_scale_db);
  return fmt::format("The tone of {} dB in {} is at {:.2f} dBFS{}, so full scale is {:.2f} dB SPL.", calibrator_db,
                     calibrator, decibels(tone.power),
                     tone.channel > 0 ? fmt::format(" in channel {}", tone.channel) : "", timeline.scale.full_scale_db);
}

std::vector<Source> ScanSettings::plan(const std::vector<Given>& given, ThreadPool& threads, Observer& observer) const {
  // Putting a calibrator on and taking it off are loud too.
  constexpr double handling_s = 10;
  std::vector<Source> sources = plan_sources(given, source_options(), threads, observer);
  std::set<std::string_view> recorders;
  for (Source& source : sources) {
    if (source.start) recorders.insert(source.recorder);
    std::error_code ignored;
    if (calibrator.empty() || !equivalent(Path(source.name), calibrator, ignored)) continue;
    // Whoever scans the tone alone wants to see its level.
    if (sources.size() == 1 && given[0].name == source.name) continue;
    source.gap_start_s = tone.start_s - handling_s;
    source.gap_end_s = tone.end_s + handling_s;
    observer.note(fmt::format("The tone in {} and {} s around it do not count in the summaries' levels.", source.name,
                              handling_s));
  }
  if (timeline.scale.calibrated && recorders.size() > 1) {
    observer.warn(fmt::format(
        "one calibration is used for {} recorders; scan them apart unless they have the same gain", recorders.size()));
  }
  return sources;
}

}  // namespace soundmark
