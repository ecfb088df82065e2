#include "timeline/trace_store.h"

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "model/model_file.h"

namespace soundmark {
namespace {

/// Raise this when slices or their layout change, so that older entries are not used.
constexpr int trace_version = 1;
constexpr Index checksum_size = 32;

/// An entry is a Head with its three arrays for each slice, then a Foot, then a checksum.
struct Head {
  Slice::Facts facts;
  Index classes;
  Index ticks;
  Index spectrum;
};

struct Foot {
  Index sample_rate;
  Index channels;
  double duration_s;
  Index flawed;
};

std::optional<Foot> whole_entry(const InputFile& file) {
  const Index size = file.size() - checksum_size;
  if (size < Index{sizeof(Foot)}) return std::nullopt;
  std::string checksum(checksum_size, '\0');
  Foot foot{};
  file.read(size, checksum.data(), checksum_size);
  file.read(size - Index{sizeof(Foot)}, &foot, sizeof(Foot));
  return checksum == hash_file(file, size) ? std::optional(foot) : std::nullopt;
}

void replay(const InputFile& file, const TakeSlice& take) {
  Index at = 0;
  const auto read = [&](auto& values, Index count) {
    values.resize(count);
    file.read(at, values.data(), std::ssize(bytes_of(values)));
    at += std::ssize(bytes_of(values));
  };
  for (std::vector<Head> head; at + Index{sizeof(Foot)} + checksum_size < file.size();) {
    read(head, 1);
    Slice slice{head[0].facts};
    read(slice.probabilities, head[0].classes);
    read(slice.ticks, head[0].ticks);
    read(slice.spectrum, head[0].spectrum);
    take(slice);
  }
}

AudioInfo record(const Path& path, const TraceStore::Analyse& analyse, const TakeSlice& take) {
  OutputFile file(path, Durability::cached);
  Hash hash;
  const auto write = [&](const auto&... parts) {
    const std::string bytes = (std::string(bytes_of(parts)) + ...);
    hash.add(bytes);
    file.write(bytes);
  };
  AudioInfo info = analyse([&](Slice& slice) {
    const Head head{slice.facts, std::ssize(slice.probabilities), std::ssize(slice.ticks), std::ssize(slice.spectrum)};
    write(std::array{head}, slice.probabilities, slice.ticks, slice.spectrum);
    take(slice);
  });
  write(std::array{Foot{info.sample_rate, info.channels, info.duration_s, std::ssize(info.warnings)}});
  file.write(hash.hex());
  file.commit();
  return info;
}

}  // namespace

TraceStore::TraceStore(Path folder, const Path& model, const AnalysisOptions& options)
    : folder_(std::move(folder)),
      settings_(fmt::format("{} {} {} {} {} {} {}", trace_version, options.overlap, options.channel,
                            options.level_channel, options.raw.coding, options.raw.sample_rate, options.raw.channels)) {
  for (const Path& file : model_files(model)) settings_ += hash_file(file);
  remove_abandoned_files(folder_);
}

AudioInfo TraceStore::slices(const Path& audio, const Analyse& analyse, const TakeSlice& take) {
  const Path path = folder_ / hash_text(settings_ + hash_file(audio));
  if (is_regular_file(path)) {
    const InputFile file(path);
    // A flawed recording is decoded again, so that each run repeats its warning.
    if (const std::optional<Foot> foot = whole_entry(file); foot && foot->flawed == 0) {
      bool silent = true;
      replay(file, [&](Slice& slice) {
        silent &= std::ranges::all_of(slice.ticks, [](const Tick& tick) { return tick.flat_power == 0; });
        take(slice);
      });
      ++reused_;
      return {foot->sample_rate, foot->channels, foot->duration_s, silent};
    }
  }
  return record(path, analyse, take);
}

}  // namespace soundmark
