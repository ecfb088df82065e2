#include "audio/audio_files.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace soundmark {
namespace {

void collect(const Path& folder, bool (*wanted)(const Path&), std::vector<Path> above, std::vector<Path>& files) {
  std::error_code error;
  above.push_back(canonical(folder, error));
  if (std::ranges::count(above, above.back()) > 1) return;
  const std::filesystem::directory_iterator entries(folder, error);
  if (error) throw InputError("{} cannot be read: {}", folder, error.message());
  for (const auto& entry : entries) {
    if (is_litter(entry.path())) continue;
    if (entry.is_directory(error)) {
      collect(entry.path(), wanted, above, files);
    } else if (wanted(entry.path())) {
      files.push_back(entry.path());
    }
  }
}

}  // namespace

bool has_audio_extension(const Path& path) {
  static const std::set<std::string> extensions = {
      ".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".caf", ".au",  ".flac", ".ogg",
      ".oga", ".opus", ".mp3", ".mp2",  ".m4a", ".m4b", ".aac",  ".mp4",  ".mov", ".3gp", ".mkv",  ".mka",
      ".avi", ".webm", ".wma", ".wv",   ".ape", ".tta", ".ac3",  ".amr",  ".sph", ".mts"};
  return extensions.contains(lower(path.extension().native()));
}

bool is_litter(const Path& path) {
  const std::string name = path.filename();
  return name.starts_with('.') || name == "__MACOSX" || name == "@eaDir" || name == "$RECYCLE.BIN" ||
         name == "System Volume Information" || name == "lost+found";
}

std::vector<Path> find_files(const Path& folder, bool (*wanted)(const Path&)) {
  std::vector<Path> files;
  collect(folder, wanted, {}, files);
  std::ranges::sort(files, {}, &Path::native);
  return files;
}

std::vector<Path> find_audio(const Path& folder) { return find_files(folder, has_audio_extension); }

std::vector<Path> audio_at(const Path& path) {
  std::error_code ignored;
  std::vector<Path> files = is_directory(path, ignored) ? find_audio(path) : std::vector{path};
  if (files.empty()) throw InputError("{} holds no audio files", path);
  return files;
}

void write_wav(const Path& path, std::span<const float> samples, Index sample_rate) {
  std::string bytes;
  const auto put = [&](std::string_view tag, Index value, int size) {
    bytes += tag;
    for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
  };
  const Index data_size = 2 * std::ssize(samples);
  put("RIFF", 36 + data_size, 4);
  put("WAVEfmt ", 16, 4);
  put("", 1, 2);  // integer samples
  put("", 1, 2);  // channels
  put("", sample_rate, 4);
  put("", 2 * sample_rate, 4);  // bytes in a second
  put("", 2, 2);                // bytes in a frame
  put("", 16, 2);               // bits in a sample
  put("data", data_size, 4);
  for (const float sample : samples) put("", std::lrint(std::clamp(sample * 32768, -32768.0F, 32767.0F)), 2);
  write_file(path, bytes, Durability::cached);
}

}  // namespace soundmark
