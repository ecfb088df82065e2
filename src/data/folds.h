#pragma once

#include <string>
#include <vector>

#include "data/dataset.h"

namespace soundmark {

/// Splits `clips` into `count` folds with similar shares of each class. Clips of one location stay together, and so do
/// fingerprinted clips with the same bytes. The result does not depend on the order of the list.
/// Throws InputError if there are too few locations.
std::vector<Fold> make_folds(const Dataset& dataset, const Selection& clips, Index count, Index seed);

/// Takes about `share` of `clips` for validation, by whole locations, as the `test` of a fold. No class loses its last
/// location, so the result can be empty.
Fold hold_out(const Dataset& dataset, const Selection& clips, double share, Index seed);

/// Sentences on what makes the folds' scores misleading: locations or audio on both sides, classes that a side lacks,
/// and locations that are not known.
std::vector<std::string> fold_problems(const Dataset& dataset, const std::vector<Fold>& folds);

/// Up to `most` of `all`, evenly spread and in order.
Selection spread_sample(const Selection& all, Index most);

}  // namespace soundmark
