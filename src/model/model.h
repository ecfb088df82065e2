#pragma once

#include <string>
#include <vector>

#include "dsp/front_end_options.h"
#include "model/clip_sketch.h"
#include "model/graph.h"
#include "model/tensors.h"

namespace soundmark {

constexpr Index most_classes = 10000;

/// The network's input is (features - mean) * scale. Both are tensors of [channels][mels].
constexpr const char* input_mean = "input.mean";
constexpr const char* input_scale = "input.scale";

/// The defaults are those of a model that was not calibrated.
struct Calibration {
  double temperature = 1;  ///< A window's probabilities are raised to the power of its inverse, and normalised.
  double threshold = 0;    ///< An answer with a lower probability is uncertain.

  void declare(Fields& fields);
};

/// All that turns sound into an answer, and a record of how it was made.
struct Model {
  FrontEndOptions front_end;
  Graph graph;
  std::vector<std::string> labels;  ///< In the order of the logits.
  Tensors tensors;
  std::string recipe;                ///< Resolved, as TOML.
  std::vector<std::string> devices;  ///< The recording devices that it was trained on, where known.
  std::string fingerprint;           ///< A hash of the recipe and of the audio and labels that it was trained on.
  ClipSketch trained_on;
  Calibration calibration;
};

/// The shape of the segments that a front end gives to a network.
Shape segment_shape(const FrontEndOptions& front_end);

/// For each band of the network's first input channel, what digital silence stays below.
std::vector<float> silence_ceilings(const Model& model);

/// The tensors of an untrained model, as a function of the seed and of their names.
Tensors initial_tensors(const Graph& graph, Index seed);

/// Throws InputError unless the parts fit each other, and all weights are there and finite.
void check_consistent(const Model& model);

/// The model without training-only layers, and with batch norm folded into its convolutions.
Model frozen_model(Model model);

}  // namespace soundmark
