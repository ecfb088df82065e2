#include "runtime/window_network.h"

#include <algorithm>
#include <cstring>

#include "kernels/layout.h"

namespace soundmark {
namespace {

/// As many of a window's segments as keep the largest layer within a few megabytes.
Index batch_size(const Model& model) {
  Index largest = 1;
  for (const Node& node : model.graph.nodes()) largest = std::max(largest, node.shape.size());
  return std::clamp<Index>((Index{1} << 21) / largest, 1, model.front_end.segments_per_window());
}

}  // namespace

/// Borrows one of the network's spare workspaces.
class WindowNetwork::Lease {
 public:
  explicit Lease(const WindowNetwork& owner) : owner_(owner) {
    const std::scoped_lock lock(owner_.mutex_);
    if (owner_.spare_.empty()) return;
    workspace_ = std::move(owner_.spare_.back());
    owner_.spare_.pop_back();
  }
  ~Lease() {
    const std::scoped_lock lock(owner_.mutex_);
    owner_.spare_.push_back(std::move(workspace_));
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  Workspace* operator->() { return &workspace_; }

 private:
  const WindowNetwork& owner_;
  Workspace workspace_;
};

WindowNetwork::WindowNetwork(const Model& model, ThreadPool& threads)
    : front_end_(model.front_end),
      segmenter_(model),
      outputs_(model.graph.nodes().back().shape.channels),
      plan_(freeze(model.graph, model.tensors), batch_size(model), threads),
      threads_(threads) {}

void WindowNetwork::run_segments(const float* features, Index first, Index count, Buffer& memory, float* out) const {
  const Plan::Run run = plan_.start(memory.grow(plan_.memory_size()), count);
  for (Index c = 0; c < segmenter_.layout().channels(); ++c) segmenter_.cut(features, c, first, plan_.input(run, c));
  plan_.execute(run);
  kernels::copy(plan_.logits(run), kernels::Image::packed(out + first * outputs_, count, 1, 1, outputs_));
}

void WindowNetwork::run(std::span<const float> window, const std::function<void(std::span<float>)>& take) const {
  Lease memory(*this);
  const Index lanes = std::min(segments(), threads_.idle());
  if (std::ssize(memory->lanes) < lanes) memory->lanes.resize(lanes);
  float* features = memory->results.grow(segmenter_.layout().size() + segments() * outputs_);
  float* out = features + segmenter_.layout().size();
  front_end_.compute(window, features, memory->lanes[0]);
  segmenter_.standardise(features);
  const auto run_lane = [&](Index lane) {
    const Index end = (lane + 1) * segments() / lanes;
    for (Index first = lane * segments() / lanes; first < end; first += plan_.batch()) {
      run_segments(features, first, std::min(plan_.batch(), end - first), memory->lanes[lane], out);
    }
  };
  threads_.for_each(lanes, std::cref(run_lane));
  Index heard = 0;
  for (Index i = 0; front_end().skip_silence && i < segments(); ++i) {
    if (!segmenter_.is_silent(features, i))
      std::memmove(out + heard++ * outputs_, out + i * outputs_, outputs_ * sizeof(float));
  }
  take({out, static_cast<size_t>((heard > 0 ? heard : segments()) * outputs_)});
}

}  // namespace soundmark
