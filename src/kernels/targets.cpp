#include "kernels/targets.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/targets.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace soundmark::kernels::HWY_NAMESPACE {

Index lane_count() { return lanes; }

}  // namespace soundmark::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace soundmark::kernels {
namespace {

const std::vector<int64_t>& runnable_targets() {
  static const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

}  // namespace

HWY_EXPORT(lane_count);

Index simd_lanes() { return HWY_DYNAMIC_DISPATCH(lane_count)(); }

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const int64_t target : runnable_targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

bool use_simd_target(std::string_view name) {
  const auto is_named = [&](int64_t target) { return name.empty() || name == hwy::TargetName(target); };
  const auto found = std::ranges::find_if(runnable_targets(), is_named);
  if (found == runnable_targets().end()) return false;
  hwy::SetSupportedTargetsForTest(*found);
  return true;
}

}  // namespace soundmark::kernels
#endif
