#pragma once

#include <list>

#include "base/hash.h"
#include "base/observer.h"
#include "report/scan_report.h"

namespace soundmark {

/// The files that `scan -o` writes. It replaces those that an earlier scan wrote, but not one that has been changed
/// since, such as a label track that was corrected.
class ScanFolder : public ScanListener {
 public:
  /// `state` remembers what was written. `sources` and `facts` must outlive the folder. Unless it may overwrite, it
  /// throws Error for a changed table or report, and leaves changed tracks as they are.
  ScanFolder(const Path& folder, const Path& state, const std::vector<Source>& sources, const ScanFacts& facts,
             bool overwrite, Observer& observer);

  void scored(const Source& source, const Slice& slice) override;
  void decided(const Segment& segment, const Slice& slice) override;
  void closed(const Segment& segment) override;
  void failed(std::string_view message) override { report_.failed(message); }

  void finish(const std::string& title, const std::vector<std::string>& warnings);

 private:
  struct File {
    explicit File(const Path& place) : path(place), file(place) {}
    void write(std::string_view text);

    Path path;
    OutputFile file;
    Hash hash;
  };

  struct Output {
    Output(const Path& path, ScanFormat format, const ScanFacts& facts, const Path& base);

    File file;
    ScanWriter writer;
  };

  std::array<Path, 2> track_paths(const Source& source) const;
  bool is_changed(const Path& path) const;
  void warn_of_other_tracks(const std::vector<Source>& sources) const;
  void commit_tracks();
  void refuse_changed(const Path& path) const;
  void commit(File& file) const;
  void commit(std::list<Output>& outputs) const;

  Path folder_;
  Path state_;
  const ScanFacts& facts_;
  bool overwrite_;
  Observer& observer_;
  std::vector<std::string> corrected_;
  OutputLock lock_;
  std::map<std::string, Path> track_names_;
  std::list<Output> tables_;
  std::list<Output> tracks_;  ///< Those of `tracked_`.
  const Source* tracked_ = nullptr;
  ScanReport report_;
};

}  // namespace soundmark
