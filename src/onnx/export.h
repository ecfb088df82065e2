#pragma once

#include <string>

#include "model/ensemble.h"

namespace soundmark {

enum class OnnxInput {
  waveform,  ///< batch x the samples of one window.
  features,  ///< batch x segments x channels x mels x frames, standardised.
};

/// A model that gives `probabilities`, batch x labels, as the runtime does for one window. Throws InputError where
/// there is no such model.
std::string onnx_model(const Ensemble& ensemble, OnnxInput input);

}  // namespace soundmark
