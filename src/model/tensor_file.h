// The container of models and checkpoints: safetensors, whose metadata holds one JSON document and a checksum.

#pragma once

#include <functional>
#include <string_view>

#include "base/files.h"
#include "base/json.h"
#include "model/weight_coding.h"

namespace soundmark {

/// What a file holds, and the newest version of its document that this release knows.
struct FileKind {
  std::string_view name;
  Index format;
};

using ContentReader = std::function<void(const Json&, Tensors&)>;

/// Writes the file whole or not at all. The document gains the keys `kind` and `format`.
void save_tensor_file(const Path& path, FileKind kind, const Json& document, const Tensors& tensors,
                      WeightType type = WeightType::fp32);

/// Checks a file and passes its content, as floats, to `read`. Whatever is wrong, in `read` too, is an InputError that
/// names it.
void load_tensor_file(const Path& path, FileKind kind, const ContentReader& read);

/// The same for a file's bytes, which need not outlast the call.
void load_tensor_bytes(std::string_view bytes, FileKind kind, const ContentReader& read);

/// For a `ContentReader`. JSON's own conversion would take any number, and is undefined for a large one.
Index stored_integer(const Json& value);
std::vector<Index> stored_integers(const Json& list);

}  // namespace soundmark
