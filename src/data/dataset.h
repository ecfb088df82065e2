#pragma once

#include <string>
#include <vector>

#include "base/observer.h"
#include "base/thread_pool.h"
#include "data/clip_list.h"

namespace soundmark {

struct Clip {
  std::string name;  ///< As listed, relative to the data set's root.
  Index line = 0;    ///< In the list, or 0 in class folders.
  Index label = 0;
  Index group = -1;  ///< Its location, or -1 if that is not known; likewise its device.
  Index device = -1;
  std::string content;  ///< The hash of its bytes, once `fingerprint` has read them.
};

/// Positions in Dataset::clips.
using Selection = std::vector<Index>;

struct Fold {
  Index number = 0;
  Selection train;
  Selection test;
};

/// Labelled audio files.
struct Dataset {
  Path source;  ///< The list, or the folder of class folders.
  Path root;
  std::vector<Clip> clips;
  std::vector<std::string> labels;  ///< Sorted.
  std::vector<std::string> groups;
  std::vector<std::string> devices;
  std::vector<Fold> folds;  ///< Those that the data set gives, in rising order.

  Path path(const Clip& clip) const { return root / clip.name; }

  /// "meta.csv line 41: ", or nothing for a clip in a class folder.
  std::string place(const Clip& clip) const;

  Selection all() const;
};

/// Reads a DCASE folder, ESC-50, a table, a folder with meta.csv, or a folder with a subfolder for each class. It
/// opens no audio. Throws one InputError that lists all faults of the lists.
Dataset load_dataset(const Path& data, const ColumnNames& columns, Observer& observer);

/// The clips of `dataset` that the list at `path` names. Throws InputError for other names, and for other labels.
Selection select_listed(const Dataset& dataset, const Path& path);

/// Hashes the files of `clips`, and decodes the start of each. Throws one InputError that lists all that fail.
void fingerprint(Dataset& dataset, const Selection& clips, ThreadPool& threads, Observer& observer);

/// Throws one InputError that lists `problems`, unless there are none. Empty lines do not count.
void refuse_files(const Dataset& dataset, std::vector<std::string> problems);

}  // namespace soundmark
