#include "timeline/sources.h"

#include <algorithm>
#include <map>
#include <set>

#include "audio/recorder_metadata.h"
#include "base/error.h"

namespace soundmark {
namespace {

void read_provenance(Source& source) {
  try {
    const InputFile file(source.name);
    const Provenance found = provenance(source.name, read_wav_chunks(file));
    source.bytes = file.size();
    source.start = found.start;
    if (found.start) source.recorder = found.recorder;
  } catch (const InputError&) {
    source.start.reset();
  }
}

}  // namespace

std::vector<Source> plan_sources(const std::vector<std::string>& files, const ClockOptions& options,
                                 ThreadPool& threads) {
  std::vector<Source> sources;
  std::set<Path> seen;
  for (const std::string& file : files) {
    std::error_code ignored;
    const Path real = canonical(Path(file), ignored);
    if (seen.insert(real.empty() ? Path(file) : real).second) sources.push_back({.name = file, .recorder = file});
  }
  threads.for_each(std::ssize(sources), [&](Index i) {
    if (!sources[i].is_live()) read_provenance(sources[i]);
  });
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
