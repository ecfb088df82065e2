#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "dsp/front_end_options.h"
#include "model/graph.h"
#include "model/tensors.h"

namespace soundmark {

constexpr Index most_classes = 10000;

/// The network's input is (features - mean) * scale. Both are tensors of [channels][mels].
constexpr const char* input_mean = "input.mean";
constexpr const char* input_scale = "input.scale";

/// All that turns sound into an answer, and a record of how it was made.
struct Model {
  FrontEndOptions front_end;
  Graph graph;
  std::vector<std::string> labels;  ///< In the order of the logits.
  Tensors tensors;
  std::string recipe;                ///< Resolved, as TOML.
  std::vector<std::string> devices;  ///< The recording devices that it was trained on, where known.
  std::string fingerprint;           ///< A hash of the recipe and of the audio and labels that it was trained on.
};

/// The shape of the segments that a front end gives to a network.
Shape segment_shape(const FrontEndOptions& front_end);

/// The tensors of an untrained model, as a function of the seed and of their names.
Tensors initial_tensors(const Graph& graph, Index seed);

void save_model(const Model& model, const Path& path);

/// Throws InputError, naming the file and the cause, unless it holds a whole and consistent model.
Model load_model(const Path& path);

}  // namespace soundmark
