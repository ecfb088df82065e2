#include "audio/recorder_metadata.h"

#include <cmath>
#include <cstring>
#include <regex>

#include "base/text.h"

namespace soundmark {
namespace {

std::string_view guano_value(std::string_view guano, std::string_view key) {
  for (const std::string_view line : split(guano.substr(0, guano.find('\0')), '\n')) {
    const size_t colon = line.find(':');
    if (colon != std::string_view::npos && trim(line.substr(0, colon)) == key) return trim(line.substr(colon + 1));
  }
  return {};
}

Provenance from_guano(std::string_view guano) {
  return {parse_clock_time(guano_value(guano, "Timestamp")), std::string(guano_value(guano, "Serial"))};
}

/// "Recorded at 23:59:55 28/05/2024 (UTC+5:30) by AudioMoth 24F319055FDF2F5B at medium gain..."
Provenance from_audiomoth(const std::string& comment) {
  static const std::regex form(
      R"(Recorded at ([\d:.]{8,12}) (\d\d)/(\d\d)/(\d{4}) \((UTC[-+:\d]*)\)(?: by AudioMoth (\w+))?)");
  const std::string start = comment.substr(0, 200);
  std::smatch parts;
  if (!std::regex_search(start, parts, form)) return {};
  return {parse_clock_time(parts.format("$4-$3-$2 $1 $5")), parts[6]};
}

Provenance from_bext(const std::string& bext, Index sample_rate) {
  constexpr size_t date_at = 320;
  constexpr size_t time_at = 330;
  constexpr size_t reference_at = 338;
  uint64_t reference = 0;
  if (bext.size() < reference_at + sizeof(reference)) return {};
  // Any mark may stand between the numbers.
  const auto digits = [&](size_t at, size_t count) { return bext.substr(at, count); };
  const std::optional<ClockTime> time =
      parse_clock_time(digits(date_at, 4) + digits(date_at + 5, 2) + digits(date_at + 8, 2) + 'T' + digits(time_at, 2) +
                       digits(time_at + 3, 2) + digits(time_at + 6, 2));
  if (!time) return {};
  // The count of samples since midnight is finer, but can be a time code that has nothing to do with the clock.
  std::memcpy(&reference, bext.data() + reference_at, sizeof(reference));
  const double later_s = static_cast<double>(reference) / static_cast<double>(sample_rate) -
                         static_cast<double>(time->local_ms % 86400000) / 1000;
  return {reference > 0 && std::abs(later_s) <= 2 ? time->after(later_s) : time};
}

/// 20240528_235955, 2024-05-28T23-59-55Z, 2024-05-28 23.59.55 and their like, with any text around them.
const std::regex& stamp_form() {
  static const std::regex form(
      R"((?:^|\D)((?:19|20|21)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_T $]?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?!\d)(Z(?![a-zA-Z])|\+\d\d:?\d\d(?!\d))?)");
  return form;
}

std::optional<ClockTime> from_name(const std::string& stem) {
  std::smatch parts;
  return std::regex_search(stem, parts, stamp_form()) ? parse_clock_time(parts.format("$1$2$3T$4$5$6$7"))
                                                      : std::nullopt;
}

const std::regex& counter_form() {
  static const std::regex form(R"(\d{2,})");
  return form;
}

/// Recorders make a folder for each day, or for each take.
Path folder_of(const Path& path) {
  static const std::regex dated(R"(\d{4}[-_.]?\d\d[-_.]?\d\d)");
  const Path folder = path.lexically_normal().parent_path();
  const std::string last = folder.filename();
  const bool own = std::regex_match(last, dated) ||
                   (std::regex_search(last, counter_form()) && path.stem().native().starts_with(last));
  return own ? folder.parent_path() : folder;
}

/// The words around a time stamp name the recorder. Longer numbers count takes, except ahead of the stamp.
std::string recorder_from_name(const std::string& stem) {
  const std::regex& counter = counter_form();
  std::smatch parts;
  if (!std::regex_search(stem, parts, stamp_form())) return std::regex_replace(stem, counter, "*");
  return stem.substr(0, parts.position(1)) + '*' + std::regex_replace(parts.suffix().str(), counter, "*");
}

}  // namespace

Provenance provenance(const Path& path, const WavChunks& chunks) {
  Provenance best{.folder = folder_of(path)};
  for (const Provenance& found :
       {from_guano(chunks.guano), from_audiomoth(chunks.comment), from_bext(chunks.bext, chunks.sample_rate),
        Provenance{from_name(path.stem()), best.folder / recorder_from_name(path.stem())}}) {
    if (!best.start) best.start = found.start;
    if (best.start && !best.start->offset_minutes && found.start && found.start->local_ms == best.start->local_ms)
      best.start = found.start;
    if (best.recorder.empty()) best.recorder = found.recorder;
  }
  return best;
}

}  // namespace soundmark
