#include "onnx/export.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "onnx/parts.h"

namespace soundmark {
namespace {

using onnx::Integers;
using onnx::Value;
using onnx::Writer;

Value sum_of_segments(Writer& out, const Value& x) {
  return out.node("ReduceSum", {x, out.list({1})}, {{"keepdims", 0}});
}

/// batch x segments x 1: whether each has a say, as 0 or 1.
Value counted_segments(Writer& out, const Model& model, const Value& features) {
  const FrontEndOptions& options = model.front_end;
  const Index segments = options.segments_per_window();
  if (!options.skip_silence) return out.floats({1, segments, 1}, std::vector(segments, 1.0F));
  const Value ceilings = out.floats({options.n_mels, 1}, silence_ceilings(model));
  const Value excess = out.node("Sub", {out.slice(features, 2, 0, 1), ceilings});
  const Value most = out.node("ReduceMax", {excess}, {{"axes", Integers{3, 4}}, {"keepdims", 0}});
  const Value heard = out.node("Relu", {out.node("Sign", {most})});
  const Value none = out.node("Sub", {out.number(1), out.node("ReduceMax", {heard}, {{"axes", Integers{1}}})});
  return out.node("Add", {heard, none});
}

/// From batch x segments x channels x mels x frames to batch x the member's classes.
Value member_probabilities(Writer& out, const Model& model, const Value& features) {
  const Shape shape = model.graph[0].shape;
  const Index segments = model.front_end.segments_per_window();
  const Value logits =
      out.reshape(onnx::add_network(out, model, out.reshape(features, {-1, shape.channels, shape.height, shape.width})),
                  {-1, segments, std::ssize(model.labels)});
  const Value counted = counted_segments(out, model, features);
  const Value count = sum_of_segments(out, counted);
  const auto sum = [&](const Value& x) { return sum_of_segments(out, out.node("Mul", {x, counted})); };
  Value pooled = model.front_end.pools_logits() ? out.node("Softmax", {out.node("Div", {sum(logits), count})})
                                                : out.node("Div", {sum(out.node("Softmax", {logits})), count});
  if (model.front_end.vote) {
    pooled = out.node("Div", {out.node("Add", {pooled, sum(out.node("Hardmax", {logits}))}),
                              out.node("Add", {count, out.number(1)})});
  }
  if (model.calibration.temperature == 1) return pooled;
  const Value logarithms = out.node("Log", {out.node("Max", {pooled, out.number(1e-37)})});
  return out.node("Softmax", {out.node("Div", {logarithms, out.number(model.calibration.temperature)})});
}

/// Labels that the member lacks take a zero that is padded on behind its own.
Value in_ensemble_order(Writer& out, const Ensemble& ensemble, const Model& member, const Value& probabilities) {
  if (member.labels == ensemble.labels()) return probabilities;
  Integers sources(ensemble.labels().size(), std::ssize(member.labels));
  Index own = 0;
  for (const Index place : ensemble.places(member)) sources[place] = own++;
  return out.node("Gather", {out.node("Pad", {probabilities, out.list({0, 0, 0, 1})}), out.list(sources)},
                  {{"axis", 1}});
}

Value from_waveform(Writer& out, const Ensemble& ensemble) {
  const Value waveform = out.input("waveform", {ensemble.front_end().window_samples()});
  const Value peak = out.node("ReduceMax", {out.node("Abs", {waveform})}, {{"axes", Integers{1}}});
  std::vector<Value> answers;
  for (const Model& member : ensemble.members()) {
    const Value own = member_probabilities(out, member, onnx::add_front_end(out, member, waveform, peak));
    answers.push_back(in_ensemble_order(out, ensemble, member, own));
  }
  const Value equal = out.number(1 / static_cast<double>(ensemble.labels().size()));
  return out.node("Where", {out.node("Equal", {peak, out.number(0)}), equal,
                            answers.size() > 1 ? out.node("Mean", answers) : answers[0]});
}

Value from_features(Writer& out, const Ensemble& ensemble) {
  if (ensemble.members().size() > 1)
    throw InputError("each member of an ensemble has its own features, so it takes a waveform only");
  Model model = ensemble.members()[0];
  const Shape shape = model.graph[0].shape;
  const auto values = [&](const char* name) { return Json(model.tensors.at(name).values).dump(); };
  out.describe("front_end", Fields::of(model.front_end).json().dump());
  out.describe("input_mean", values(input_mean));
  out.describe("input_scale", values(input_scale));
  const Value features =
      out.input("features", {model.front_end.segments_per_window(), shape.channels, shape.height, shape.width});
  return in_ensemble_order(out, ensemble, model, member_probabilities(out, model, features));
}

}  // namespace

std::string onnx_model(const Ensemble& ensemble, OnnxInput input) {
  Writer out;
  out.output("probabilities",
             input == OnnxInput::waveform ? from_waveform(out, ensemble) : from_features(out, ensemble),
             {std::ssize(ensemble.labels())});
  out.describe("labels", Json(ensemble.labels()).dump());
  out.describe("sample_rate", fmt::to_string(ensemble.front_end().sample_rate));
  out.describe("window_samples", fmt::to_string(ensemble.front_end().window_samples()));
  out.describe("threshold", fmt::to_string(ensemble.threshold()));
  std::string bytes = out.bytes(fmt::format(
      "Gives the probability of each of the metadata's `labels` for each window of `window_samples` at `sample_rate`. "
      "It takes {}. For longer audio, average over its windows. An answer below `threshold` is uncertain.",
      input == OnnxInput::waveform ? "mono samples at full scale 1" : "standardised log-mel segments"));
  if (bytes.size() > INT32_MAX) throw InputError("an ONNX file may have 2 GiB, and this one would have more");
  return bytes;
}

}  // namespace soundmark
