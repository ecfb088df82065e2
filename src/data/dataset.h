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
  std::string content;             ///< The hash of its bytes and its stretch, once `fingerprint` has read them.
  std::optional<Stretch> stretch;  ///< The part of the file that it is, unless it is all of it.

  /// Its name, followed by its stretch as in "day.wav@12.5-60".
  std::string title() const;
};

/// Positions in Dataset::clips.
using Selection = std::vector<Index>;

struct Fold {
  Index number = 0;
  Selection train;
  Selection test;
};

/// Labelled audio. The stretches of one file are neighbours, in the order of their starts.
struct Dataset {
  Path source;  ///< The list, or the folder of class folders.
  Path root;
  std::vector<Clip> clips;
  std::vector<std::string> labels;  ///< Sorted.
  std::vector<std::string> groups;
  std::vector<std::string> devices;
  std::vector<Fold> folds;  ///< Those that the data set gives, in rising order.

  Path path(const Clip& clip) const { return root / clip.name; }

  /// "meta.csv line 41: ", or nothing for a clip that is in no table.
  std::string place(const Clip& clip) const;

  Selection all() const;
};

/// Reads a DCASE folder, ESC-50, a table, a folder with meta.csv, label tracks, or a folder with a subfolder for each
/// class. It opens no audio. `audio` is the folder of the recordings, if that is not where the lists are. Throws one
/// InputError that lists all faults of the lists.
Dataset load_dataset(const Path& data, const ColumnNames& columns, Observer& observer, const Path& audio = {});

/// Files that have no labels.
Dataset unlabelled(const std::vector<std::string>& files);

/// The clips of `dataset` that the list at `path` names. Throws InputError for other names, and for other labels.
Selection select_listed(const Dataset& dataset, const Path& path);

/// Hashes the files of `clips`. One that cannot be read keeps no hash.
void hash_clips(Dataset& dataset, const Selection& clips, ThreadPool& threads);

/// The same, and decodes the start of each file. Throws one InputError that lists all that fail.
void fingerprint(Dataset& dataset, const Selection& clips, ThreadPool& threads, Observer& observer);

/// Throws one InputError that lists `problems`, unless there are none. Empty lines do not count.
void refuse_files(const Dataset& dataset, std::vector<std::string> problems);

}  // namespace soundmark
