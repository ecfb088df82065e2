#include "runtime/window_network.h"

#include <algorithm>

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

/// Borrows one of the network's spare buffers.
class WindowNetwork::Lease {
 public:
  explicit Lease(const WindowNetwork& owner) : owner_(owner) {
    const std::scoped_lock lock(owner_.mutex_);
    if (owner_.spare_.empty()) return;
    buffer_ = std::move(owner_.spare_.back());
    owner_.spare_.pop_back();
  }
  ~Lease() {
    const std::scoped_lock lock(owner_.mutex_);
    owner_.spare_.push_back(std::move(buffer_));
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  Buffer& buffer() { return buffer_; }

 private:
  const WindowNetwork& owner_;
  Buffer buffer_;
};

WindowNetwork::WindowNetwork(const Model& model, ThreadPool& threads)
    : front_end_(model.front_end),
      segmenter_(model),
      outputs_(model.graph.nodes().back().shape.channels),
      plan_(freeze(model.graph, model.tensors), batch_size(model), threads),
      threads_(threads) {}

void WindowNetwork::run_segments(const float* features, Index first, Index count, float* out) const {
  Lease memory(*this);
  const Plan::Run run = plan_.start(memory.buffer().grow(plan_.memory_size()), count);
  segmenter_.cut(features, first, Plan::input(run));
  plan_.execute(run);
  kernels::copy(plan_.logits(run), kernels::Image::packed(out, count, 1, 1, outputs_));
}

void WindowNetwork::run(std::span<const float> window, const std::function<void(std::span<float>)>& take) const {
  Lease results(*this);
  float* features = results.buffer().grow(segmenter_.layout().size() + segments() * outputs_);
  float* out = features + segmenter_.layout().size();
  front_end_.compute(window, features, Lease(*this).buffer());
  const Index chunk = std::min(plan_.batch(), ceil_div(segments(), threads_.idle()));
  const auto run_chunk = [&](Index i) {
    run_segments(features, i * chunk, std::min(chunk, segments() - i * chunk), out + i * chunk * outputs_);
  };
  threads_.for_each(ceil_div(segments(), chunk), std::cref(run_chunk));
  take({out, static_cast<size_t>(segments() * outputs_)});
}

}  // namespace soundmark
