#pragma once

#include <vector>

#include "base/numbers.h"

namespace soundmark {

/// Memory that is in use from one step to another, both included.
struct Tenancy {
  Index size = 0;
  Index first_step = 0;
  Index last_step = 0;
};

/// An offset for each tenancy, such that those in use at the same time do not overlap.
std::vector<Index> place_tenancies(const std::vector<Tenancy>& tenancies);

}  // namespace soundmark
