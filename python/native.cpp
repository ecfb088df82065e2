// The compiled part of the Python package. soundmark/*.py check and convert its arguments, and are what users see.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <nlohmann/json.hpp>

#include "api/state.h"
#include "audio/audio_files.h"
#include "base/error.h"
#include "metrics/predictions.h"
#include "soundmark/stream.h"
#include "timeline/scan_settings.h"
#include "timeline/scanner.h"

namespace nb = nanobind;

namespace soundmark {
namespace {

using Frames = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Output = nb::ndarray<float, nb::c_contig, nb::device::cpu>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <class Value>
using Warned = std::pair<Value, std::vector<std::string>>;

Audio audio_of(const Frames& frames, int sample_rate) {
  return {{frames.data(), frames.size()}, sample_rate, static_cast<int>(frames.shape(1))};
}

/// Names of files need not be UTF-8, which Python's text must be.
std::string json_text(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

struct Warnings : Observer {
  void warn(std::string_view text) override { all.push_back(Json::parse(json_text(text))); }

  std::vector<std::string> all;
};

std::vector<Answer> classify_arrays(const Classifier& classifier, const std::vector<Frames>& clips, int sample_rate) {
  std::vector<Audio> audio(clips.size());
  std::ranges::transform(clips, audio.begin(), [&](const Frames& clip) { return audio_of(clip, sample_rate); });
  return audio.size() == 1 ? std::vector{classifier.classify(audio[0])} : classifier.classify(audio);
}

Warned<std::vector<Answer>> classify_files(const Classifier& classifier, const std::vector<Path>& paths,
                                           Index channel) {
  Classifier::State& state = classifier.state();
  const Dataset files = unlabelled({paths.begin(), paths.end()});
  std::vector<Answer> answers(paths.size());
  Warnings warnings;
  Predictor{state.scorer, channel, state.threads, warnings}.run(files, files.all(),
                                                                [&](Index i, const Prediction& prediction) {
                                                                  if (!prediction.error.empty())
                                                                    throw InputError("{}", prediction.error);
                                                                  state.fill(prediction.scores, answers[i]);
                                                                });
  return {answers, warnings.all};
}

Warned<std::vector<float>> embed_file(const Classifier& classifier, const Path& path, Index channel) {
  Recording recording(path, classifier.sample_rate(), channel);
  Warnings warnings;
  for (const std::string& warning : recording.info().warnings) warnings.warn(warning);
  return {embed(classifier.state(), recording.size(), std::bind_front(&Recording::piece, &recording)), warnings.all};
}

/// Gathers a scan's rows, and lets Ctrl-C through between them.
struct Rows : ScanListener {
  explicit Rows(LevelScale levels) : scale(levels) {}

  void scored(const Source& /*source*/, const Slice& /*slice*/) override {
    if (++slices % 256 != 0) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
  void closed(const Segment& segment) override { segments.push_back(segment_json(segment, scale)); }
  void failed(std::string_view message) override { failures.push_back(message); }

  LevelScale scale;
  Index slices = 0;
  Json segments = Json::array();
  Json failures = Json::array();
};

std::string scan(const Classifier& classifier, const std::vector<Path>& paths, const std::string& options) {
  ScanSettings settings;
  Fields::of(settings).read(Json::parse(options), Fields::Missing::keep);
  Warnings warnings;
  settings.calibrate(warnings);
  Classifier::State& state = classifier.state();
  Rows rows(settings.timeline.scale);
  std::vector<Given> given;
  for (const Path& path : paths) {
    const std::vector<Path> files = audio_at(path == live_name ? "." / path : path);
    given.push_back({path, {files.begin(), files.end()}});
  }
  std::vector<Source> sources = settings.plan(given, state.threads, warnings);
  Scanner{state.scorer, settings.analysis, settings.timeline, state.threads, warnings}.run(sources, rows);
  return json_text({{"segments", rows.segments}, {"failures", rows.failures}, {"warnings", warnings.all}});
}

/// A stream whose calls return their answers.
class Gatherer {
 public:
  Gatherer(const Classifier& classifier, int sample_rate, int channels, double overlap)
      : stream_(classifier, {sample_rate, channels, overlap},
                [this](const WindowAnswer& answer) { answers_.push_back(answer); }) {}

  /// Without frames, it finishes.
  std::vector<WindowAnswer> push(const std::optional<Frames>& frames) {
    const std::scoped_lock lock(mutex_);
    if (frames) {
      stream_.push({frames->data(), frames->size()});
    } else {
      stream_.finish();
    }
    return std::exchange(answers_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<WindowAnswer> answers_;
  Stream stream_;
};

void make_front_end(FrontEnd* place, const std::string& settings) {
  FrontEndOptions options;
  Fields::of(options).read(Json::parse(settings), Fields::Missing::keep);
  new (place) FrontEnd(options);
}

void log_mel(const FrontEnd& front_end, const Frames& mono, const Output& out) {
  const std::span<const float> samples(mono.data(), mono.size());
  if (samples.empty() || static_cast<Index>(out.size()) != front_end.options().layout(std::ssize(samples)).size()) {
    throw InputError("the audio has no samples, or the output is not of its size");
  }
  Mixer("the audio", 0).mono({front_end.options().sample_rate, 1, std::ssize(samples), samples.data()});
  Buffer scratch;
  front_end.compute(samples, out.data(), scratch);
}

void translate(const std::exception_ptr& failure, void* type) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    PyErr_SetString(static_cast<PyObject*>(type), Json::parse(json_text(error.what())).get<std::string>().c_str());
  }
}

void bind(nb::module_& module) {
  const nb::object error = nb::steal(PyErr_NewException("soundmark.Error", PyExc_RuntimeError, nullptr));
  module.attr("Error") = error;
  module.attr("version") = SOUNDMARK_VERSION;
  nb::register_exception_translator(translate, error.ptr());
  nb::class_<Answer>(module, "Answer")
      .def_ro("label", &Answer::label)
      .def_ro("confidence", &Answer::confidence)
      .def_ro("probabilities", &Answer::probabilities)
      .def_ro("uncertain", &Answer::uncertain)
      .def_ro("silent", &Answer::silent)
      .def_ro("repeated", &Answer::repeated);
  nb::class_<WindowAnswer, Answer>(module, "WindowAnswer")
      .def_ro("start_s", &WindowAnswer::start_s)
      .def_ro("end_s", &WindowAnswer::end_s);
  nb::class_<Classifier>(module, "Classifier")
      .def_static("load", &Classifier::load, WithoutGil())
      .def_static("from_memory",
                  [](const nb::bytes& bytes, int threads) {
                    const std::span model(static_cast<const std::byte*>(bytes.data()), bytes.size());
                    const nb::gil_scoped_release released;
                    return Classifier::from_memory(model, threads);
                  })
      .def_prop_ro("labels", &Classifier::labels)
      .def_prop_ro("sample_rate", &Classifier::sample_rate)
      .def_prop_ro("least_sample_rate", &Classifier::least_sample_rate)
      .def_prop_ro("window_s", &Classifier::window_s)
      .def_prop_ro("threshold", &Classifier::threshold)
      .def("classify_arrays", classify_arrays, WithoutGil())
      .def("classify_files", classify_files, WithoutGil())
      .def(
          "embed_array",
          [](const Classifier& own, const Frames& frames, int rate) { return own.embed(audio_of(frames, rate)); },
          WithoutGil())
      .def("embed_file", embed_file, WithoutGil())
      .def("scan", scan, WithoutGil());
  nb::class_<Gatherer>(module, "Stream")
      .def(nb::init<const Classifier&, int, int, double>())
      .def("push", &Gatherer::push, nb::arg("frames").none(), WithoutGil());
  nb::class_<FrontEnd>(module, "FrontEnd").def("__init__", make_front_end).def("log_mel", log_mel, WithoutGil());
}

}  // namespace
}  // namespace soundmark

NB_MODULE(_native, module) { soundmark::bind(module); }  // NOLINT: nanobind's macro
