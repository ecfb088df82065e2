#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace soundmark {

/// A reading of a clock, whose zone may not be known. The computer's own zone plays no part.
struct ClockTime {
  int64_t local_ms = 0;               ///< Since that clock showed 1970-01-01 00:00.
  std::optional<int> offset_minutes;  ///< Ahead of UTC.

  ClockTime after(double seconds) const;

  /// The same instant in another zone. A time without a zone keeps its digits.
  ClockTime in_zone(int minutes) const;

  /// The seconds since `earlier`.
  double since(const ClockTime& earlier) const;

  /// ISO 8601, such as 2024-05-28T23:59:55.250+05:30, with the fraction and the zone only where there are any.
  std::string text() const;
};

/// Nothing if there is no such time from 1980 to 2199.
std::optional<ClockTime> clock_time(int year, int month, int day, int hour, int minute, double second);

/// From Z, UTC, +2, -05:00, +0530, +5.5 or UTC+5:30.
std::optional<int> parse_utc_offset(std::string_view text);

/// From ISO 8601, with T or a space, with or without its dashes, colons, seconds and zone.
std::optional<ClockTime> parse_clock_time(std::string_view text);

}  // namespace soundmark
