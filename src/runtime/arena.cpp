#include "runtime/arena.h"

#include <algorithm>

namespace soundmark {

// First fit, which also reuses the memory that is most likely to be in the cache.
std::vector<Index> place_tenancies(const std::vector<Tenancy>& tenancies) {
  std::vector<Index> offsets;
  for (const Tenancy& tenancy : tenancies) {
    std::vector<std::pair<Index, Index>> taken;
    for (size_t i = 0; i < offsets.size(); ++i) {
      if (tenancies[i].first_step <= tenancy.last_step && tenancy.first_step <= tenancies[i].last_step) {
        taken.emplace_back(offsets[i], offsets[i] + tenancies[i].size);
      }
    }
    std::ranges::sort(taken);
    Index offset = 0;
    for (const auto& [begin, end] : taken) {
      if (offset + tenancy.size <= begin) break;
      offset = std::max(offset, end);
    }
    offsets.push_back(offset);
  }
  return offsets;
}

}  // namespace soundmark
