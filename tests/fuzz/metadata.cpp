// A recording's name on the first line, and then its bytes.

#include "audio/recorder_metadata.h"
#include "fuzz.h"

namespace soundmark {

void take(std::string_view bytes) {
  const std::string_view name = bytes.substr(0, std::min<size_t>(bytes.find('\n'), 255));
  const InputFile file(as_file("recording", bytes.substr(std::min(bytes.size(), name.size() + 1))));
  parse_utc_offset(name);
  parse_clock_time(name);
  const std::optional<ClockTime> start = provenance(name, read_wav_chunks(file)).start;
  if (!start) return;
  // A correction of a second or two can leave the range of years.
  const std::optional<ClockTime> again = parse_clock_time(start->text());
  require(again ? again->since(*start) == 0 : start->text() < "1980" || start->text() > "2200");
}

}  // namespace soundmark
