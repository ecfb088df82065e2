#include "train/checkpoint.h"

#include <nlohmann/json.hpp>

#include "model/tensor_file.h"

namespace soundmark {
namespace {

constexpr FileKind checkpoint_file{"checkpoint", 2};
constexpr const char* best_prefix = "best/";
constexpr const char* finished_prefix = "finished/";
constexpr const char* history_name = "history.csv";

// The history can outgrow a header, so its text is stored as the bytes of a tensor.
Tensor text_as_tensor(std::string text) {
  text.resize(round_up(std::ssize(text), sizeof(float)), '\n');
  Tensor tensor = Tensor::allocate({std::ssize(text) / Index{sizeof(float)}});
  std::ranges::copy(text, reinterpret_cast<char*>(tensor.data()));
  return tensor;
}

}  // namespace

void save_checkpoint(const Checkpoint& checkpoint, const Path& path) {
  Tensors tensors = checkpoint.state;
  add_prefixed(checkpoint.best, best_prefix, tensors);
  add_prefixed(checkpoint.finished, finished_prefix, tensors);
  tensors[history_name] = text_as_tensor(history_csv(checkpoint.history));
  const auto& [loss, accuracy, steps] = checkpoint.sums;
  const auto& [best_loss, stalled_epochs, factor] = checkpoint.plateau;
  const Json document = {
      {"fingerprint", checkpoint.fingerprint},
      {"network", checkpoint.network},
      {"step", checkpoint.step},
      {"epoch_sums", {{"loss", loss}, {"accuracy", accuracy}, {"steps", steps}}},
      {"plateau", {{"best_loss", best_loss}, {"stalled_epochs", stalled_epochs}, {"factor", factor}}}};
  save_tensor_file(path, checkpoint_file, document, tensors);
}

Checkpoint load_checkpoint(const Path& path) {
  Checkpoint checkpoint;
  load_tensor_file(path, checkpoint_file, [&](const Json& document, Tensors& tensors) {
    const Json& sums = document.at("epoch_sums");
    const Json& plateau = document.at("plateau");
    checkpoint = {document.at("fingerprint"),
                  stored_integer(document.at("step")),
                  {sums.at("loss"), sums.at("accuracy"), stored_integer(sums.at("steps"))},
                  {plateau.at("best_loss"), stored_integer(plateau.at("stalled_epochs")), plateau.at("factor")}};
    if (document.at("format") >= 2) checkpoint.network = stored_integer(document.at("network"));
    if (const auto history = tensors.extract(history_name))
      checkpoint.history = parse_history(bytes_of(history.mapped().values));
    // Clones let the file's memory go once the learner has its state.
    for (const auto& [name, tensor] : take_prefixed(tensors, best_prefix)) checkpoint.best[name] = tensor.clone();
    for (const auto& [name, tensor] : take_prefixed(tensors, finished_prefix))
      checkpoint.finished[name] = tensor.clone();
    checkpoint.state = std::move(tensors);
  });
  return checkpoint;
}

}  // namespace soundmark
