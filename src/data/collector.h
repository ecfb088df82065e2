#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "data/dataset.h"
#include "data/names.h"

namespace soundmark {

/// One clip as a list or a folder gives it.
struct Entry {
  std::string place;  ///< Such as "meta.csv line 41", for messages.
  Clip clip;          ///< Its name, line and stretch.
  std::string_view label;
  std::string_view group;
  std::string_view device;
  Index fold = -1;
};

/// Gathers entries, checks them against each other, and numbers their labels in sorted order.
class Collector {
 public:
  Collector(Path source, Path root) : dataset_{std::move(source), std::move(root)} {}

  void add(Entry entry);
  void refuse(std::string_view place, std::string_view cause);

  /// Throws InputError once there are more than a model can have.
  void check_classes() const;

  /// Throws one InputError that lists all that was refused. A stretch without a location has its recording for one.
  Dataset finish(bool locations_from_names, Observer& observer) &&;

 private:
  void read_origins();
  void order_stretches();
  void make_folds();
  void warn_of_labels(Observer& observer) const;
  void warn_of_overlaps(Observer& observer) const;

  Dataset dataset_;
  Names labels_;
  Names groups_;
  Names devices_;
  std::vector<Index> folds_;
  std::unordered_map<std::string, Index> seen_;
  std::vector<std::string> problems_;
  std::vector<std::string> repeats_;
  std::vector<std::string> unlabelled_;
  std::set<std::string> doubted_;  ///< Labels that had a question mark.
};

}  // namespace soundmark
