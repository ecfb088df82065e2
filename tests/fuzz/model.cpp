// Model files. Those that load and are small are run too.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/hash.h"
#include "fuzz.h"
#include "model/model_file.h"
#include "runtime/scorer.h"

namespace soundmark {
namespace {

/// With the header's length and the checksum set right again.
std::string mended(std::string_view bytes) {
  constexpr std::string_view key = R"("checksum":")";
  std::string file(bytes);
  if (const size_t at = file.find(key); at != std::string::npos) file.replace(at + key.size(), 32, Hash().hex());
  const size_t last = file.find("]}}", sizeof(uint64_t));
  const uint64_t size = std::min(file.find_first_not_of(' ', last + 3), file.size()) - sizeof(size);
  if (last != std::string::npos) std::memcpy(file.data(), &size, sizeof(size));
  return file;
}

bool is_small(const Model& model) {
  const FrontEndOptions& front_end = model.front_end;
  Index values = 0;
  for (const Node& node : model.graph.nodes()) values += node.shape.size();
  return front_end.window_samples() < 50000 &&
         (values + model.graph.cost().macs / 100) * front_end.segments_per_window() < 1000000 &&
         front_end.layout(front_end.window_samples()).rows() * std::ranges::max(front_end.n_fft) < 1000000;
}

}  // namespace

std::string Hash::hex() const { return "any"; }  // NOLINT(readability-convert-member-functions-to-static)

void take(std::string_view bytes) {
  const Ensemble ensemble(models_from_bytes(mended(bytes)));
  if (!std::ranges::all_of(ensemble.members(), is_small)) return;
  ThreadPool threads(1);
  const Scorer scorer(ensemble, threads);
  std::vector<float> window(scorer.front_end().window_samples());
  for (size_t i = 0; i < window.size(); ++i) window[i] = static_cast<float>(i * i % 101) / 101;
  Scores scores;
  scorer.score_window(window, scores);
  for (const double probability : scores.probabilities) require(probability >= 0 && probability < 1.001);
}

}  // namespace soundmark
