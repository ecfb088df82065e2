// A model file holds one model, or the members of an ensemble. Failures are InputErrors that name the file and the
// cause.

#pragma once

#include <span>

#include "base/files.h"
#include "model/ensemble.h"
#include "model/weight_coding.h"

namespace soundmark {

void save_models(std::span<const Model> models, const Path& path, WeightType type = WeightType::fp32);

/// `path` itself, or for a folder the .model files in it, sorted.
std::vector<Path> model_files(const Path& path);

/// All models of a file or a folder. There is at least one, and each is whole and consistent.
std::vector<Model> load_models(const Path& path);
std::vector<Model> models_from_bytes(std::string_view bytes);

Ensemble load_ensemble(const Path& path);

}  // namespace soundmark
