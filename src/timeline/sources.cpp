#include "timeline/sources.h"

#include <algorithm>
#include <map>
#include <set>

#include "audio/recorder_metadata.h"
#include "base/error.h"
#include "base/text.h"

namespace soundmark {
namespace {

/// Returns the recorder's folder.
Path read_provenance(Source& source) {
  try {
    const InputFile file(source.name);
    const Provenance found = provenance(source.name, read_wav_chunks(file));
    source.bytes = file.size();
    source.start = found.start;
    if (found.start) source.recorder = found.recorder;
    return found.folder;
  } catch (const InputError&) {
    return {};
  }
}

/// A recorder that was moved keeps its serial number, and the levels of two places must not be averaged.
void part_by_folder(std::vector<Source>& sources, const std::vector<Path>& folders, Observer& observer) {
  std::map<std::string, std::set<Path>> places;
  for (size_t i = 0; i < sources.size(); ++i) places[sources[i].recorder].insert(folders[i]);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (places.at(sources[i].recorder).size() > 1) sources[i].recorder = folders[i] / sources[i].recorder;
  }
  for (const auto& [recorder, own] : places) {
    if (own.size() < 2) continue;
    observer.warn(
        fmt::format("the recorder {} has files in {} folders, which count as different sites; to join some, give each "
                    "site's folder and --sites",
                    recorder, own.size()));
  }
}

void warn_of_clocks(const std::vector<Source>& sources, bool replaced, Observer& observer) {
  std::vector<std::string> untimed;
  Index timed = 0;
  for (const Source& source : sources) {
    timed += source.start ? 1 : 0;
    if (!source.start && source.bytes > 0) untimed.push_back(source.name);
  }
  if (replaced && timed > 1) {
    observer.warn("--start replaces the files' own times, and the gaps between them are lost");
  } else if (!replaced && timed > 0 && !untimed.empty()) {
    observer.warn("files without a clock time are left out of the days; a name such as 20240528_235955.wav gives one:" +
                  indented_list(untimed, 5));
  }
}

}  // namespace

std::vector<Source> plan_sources(const std::vector<Given>& given, const SourceOptions& options, ThreadPool& threads,
                                 Observer& observer) {
  std::vector<Source> sources;
  std::vector<std::string_view> sites;
  std::set<Path> seen;
  for (const auto& [name, files] : given) {
    for (const std::string& file : files) {
      std::error_code ignored;
      const Path real = canonical(Path(file), ignored);
      if (seen.insert(real.empty() ? Path(file) : real).second) sources.push_back({.name = file, .recorder = file});
    }
    sites.resize(sources.size(), name);
  }
  std::vector<Path> folders(sources.size());
  threads.for_each(std::ssize(sources), [&](Index i) {
    if (!sources[i].is_live()) folders[i] = read_provenance(sources[i]);
    if (options.sites && sources[i].start) sources[i].recorder = sites[i];
  });
  if (!options.sites && !options.start) part_by_folder(sources, folders, observer);
  warn_of_clocks(sources, options.start.has_value(), observer);

  std::map<std::string, size_t> first_of;
  for (size_t i = 0; i < sources.size(); ++i) {
    Source& source = sources[i];
    if (options.start) source = {source.name, options.start, sources[0].name, source.bytes, i > 0};
    if (source.start && options.utc_offset_minutes) source.start = source.start->in_zone(*options.utc_offset_minutes);
    first_of.try_emplace(source.recorder, i);
  }
  std::ranges::stable_sort(sources, {}, [&](const Source& source) {
    return std::pair(first_of.at(source.recorder), source.start ? source.start->in_zone(0).local_ms : 0);
  });
  return sources;
}

std::vector<Source> shard_of(const std::vector<Source>& sources, Index shard, Index shards) {
  double total = 0;
  for (const Source& source : sources) total += static_cast<double>(source.bytes + 1);
  std::vector<Source> own;
  double passed = 0;
  for (const Source& source : sources) {
    const auto size = static_cast<double>(source.bytes + 1);
    if (static_cast<Index>((passed + size / 2) / total * static_cast<double>(shards)) == shard - 1)
      own.push_back(source);
    passed += size;
  }
  return own;
}

}  // namespace soundmark
