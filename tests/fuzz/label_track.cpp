// Audacity's and Raven's files, alone and beside their recordings.

#include "data/label_tracks.h"
#include "fuzz.h"

namespace soundmark {

void take(std::string_view bytes) {
  static const std::array recordings = {as_file("day1.wav", {}), as_file("day2.wav", {})};
  for (const TrackRow& row : parse_label_track(bytes))
    require(row.stretch.start_s >= 0 && row.stretch.end_s >= row.stretch.start_s);
  Observer nobody;
  load_label_tracks(as_file("day1.txt", bytes), {}, nobody);
}

}  // namespace soundmark
