// Audacity's label tracks and Raven's selection tables.

#pragma once

#include <optional>

#include "data/dataset.h"

namespace soundmark {

struct TrackRow {
  Index line = 0;
  Stretch stretch;
  std::string label;
  std::string file;  ///< The name of its recording, where the table gives one.
};

/// The rows of either kind of file. Throws InputError with the line.
std::vector<TrackRow> parse_label_track(std::string_view text);

/// The stretches of one track, or of all in and below a folder; nothing if there are none. A track belongs to the
/// recording that its name starts with, in `audio` or else beside it.
std::optional<Dataset> load_label_tracks(const Path& data, const Path& audio, Observer& observer);

}  // namespace soundmark
