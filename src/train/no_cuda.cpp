// Linked in place of cuda/ when LibTorch has no CUDA.

#include "train/backend.h"

namespace soundmark {

std::unique_ptr<Backend> make_cuda_backend(const DeviceChoice& /*choice*/, Index /*local_rank*/, std::string& why_not) {
  why_not = "this build cannot use a GPU; docs/gpu.md says how to make one that can";
  return nullptr;
}

}  // namespace soundmark
