#pragma once

#include "model/model.h"
#include "onnx/writer.h"

namespace soundmark::onnx {

/// From batch x samples to the standardised batch x segments x channels x mels x frames. `peak` is batch x 1.
Value add_front_end(Writer& out, const Model& model, const Value& waveform, const Value& peak);

/// From segments x channels x mels x frames to their logits, segments x classes x 1 x 1.
Value add_network(Writer& out, const Model& model, const Value& segments);

}  // namespace soundmark::onnx
