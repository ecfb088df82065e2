#pragma once

#include "train/backend.h"

namespace soundmark {

/// Muon's step for one matrix of `rows` outputs: Nesterov momentum, with all its singular values brought near one. It
/// is scaled to the usual size of AdamW's, so that both share a rate and a weight decay.
void muon_update(Backend& backend, const Update& update, Index rows, const FlatState& state);

}  // namespace soundmark
