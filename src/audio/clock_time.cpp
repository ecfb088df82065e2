#include "audio/clock_time.h"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <regex>

#include "base/text.h"

namespace soundmark {
namespace {

constexpr int64_t minute_ms = 60000;
constexpr size_t longest_text = 64;

double number(const std::ssub_match& digits) { return parse_decimal(digits.str()).value_or(0); }
int whole(const std::ssub_match& digits) { return static_cast<int>(number(digits)); }

}  // namespace

ClockTime ClockTime::after(double seconds) const { return {local_ms + std::llround(1000 * seconds), offset_minutes}; }

ClockTime ClockTime::in_zone(int minutes) const {
  return {local_ms + (minutes - offset_minutes.value_or(minutes)) * minute_ms, minutes};
}

double ClockTime::since(const ClockTime& earlier) const {
  return static_cast<double>(local_ms - (offset_minutes ? earlier.in_zone(*offset_minutes) : earlier).local_ms) / 1000;
}

std::string ClockTime::text() const {
  using namespace std::chrono;
  const sys_time<milliseconds> time{milliseconds(local_ms)};
  const year_month_day date(floor<days>(time));
  const hh_mm_ss clock(time - floor<days>(time));
  std::string result =
      fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()},
                  clock.hours().count(), clock.minutes().count(), clock.seconds().count());
  if (clock.subseconds().count() != 0) result += fmt::format(".{:03}", clock.subseconds().count());
  if (!offset_minutes) return result;
  const int size = std::abs(*offset_minutes);
  return result + fmt::format("{}{:02}:{:02}", *offset_minutes < 0 ? '-' : '+', size / 60, size % 60);
}

std::optional<ClockTime> clock_time(int year, int month, int day, int hour, int minute, double second) {
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok() || year < 1980 || year > 2199 || hour > 23 || minute > 59 || second >= 61) return std::nullopt;
  const int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  return ClockTime{((days * 24 + hour) * 60 + minute) * minute_ms}.after(second);
}

std::optional<int> parse_utc_offset(std::string_view text) {
  static const std::regex form(R"((?:utc|gmt|z)? ?(?:([-+]?)(\d\d?(?:\.\d\d?)?)(?::?([0-5]\d))?)?)");
  const std::string plain = lower(trim(text.substr(0, longest_text)));
  std::smatch parts;
  if (plain.empty() || !std::regex_match(plain, parts, form)) return std::nullopt;
  const auto minutes = static_cast<int>(std::lround(60 * number(parts[2]))) + whole(parts[3]);
  // Zones lie on quarter hours, so +5.30 is a slip for +5:30 and must not pass as 5 h 18 min.
  if (minutes > 14 * 60 || minutes % 15 != 0) return std::nullopt;
  return parts[1] == "-" ? -minutes : minutes;
}

std::optional<ClockTime> parse_clock_time(std::string_view text) {
  static const std::regex form(
      R"((\d{4})[-/]?(\d\d)[-/]?(\d\d)[Tt _](\d\d):?(\d\d)(?::?(\d\d(?:[.,]\d+)?))? ?([-+a-zA-Z].*)?)");
  const std::string plain(trim(text.substr(0, longest_text)));
  std::smatch parts;
  if (!std::regex_match(plain, parts, form)) return std::nullopt;
  const std::optional<ClockTime> time =
      clock_time(whole(parts[1]), whole(parts[2]), whole(parts[3]), whole(parts[4]), whole(parts[5]), number(parts[6]));
  if (!time || !parts[7].matched) return time;
  const std::optional<int> offset = parse_utc_offset(parts[7].str());
  return offset ? std::optional(time->in_zone(*offset)) : std::nullopt;
}

}  // namespace soundmark
