#pragma once

#include <span>
#include <vector>

#include "base/files.h"

namespace soundmark {

/// Whether the name ends like a file with sound, in any letter case.
bool has_audio_extension(const Path& path);

/// Whether the name is one that operating systems leave among a user's files, such as .DS_Store, ._x.wav or __MACOSX.
bool is_litter(const Path& path);

/// The files in and below `folder`, sorted, without litter. Links are followed, but never in a circle.
std::vector<Path> find_files(const Path& folder, bool (*wanted)(const Path&));
std::vector<Path> find_audio(const Path& folder);

/// The file itself, or the audio in a folder. Throws InputError for a folder with none.
std::vector<Path> audio_at(const Path& path);

/// Writes mono 16-bit WAV. Samples beyond full scale are clipped.
void write_wav(const Path& path, std::span<const float> samples, Index sample_rate);

}  // namespace soundmark
