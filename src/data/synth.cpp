#include "data/synth.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "audio/audio_files.h"
#include "data/table.h"
#include "dsp/effects.h"

namespace soundmark {
namespace {

constexpr double tau = 2 * std::numbers::pi;

/// A recurring sound: a gliding tone with harmonics, or noise around its pitch.
struct Event {
  double per_second;
  double pitch_hz;
  double length_s;
  double glide;   ///< In octaves.
  int harmonics;  ///< 0 for noise.
  double level;
};

struct Scene {
  const char* name;
  double rumble_hz;  ///< Where the background noise starts to fall.
  double hiss;
  double swell_hz;
  double swell_depth;
  double hum_hz;
  double hum_level;
  std::array<Event, 2> events;
};

constexpr std::array<Scene, 8> named_scenes = {{
    {"street", 350, 0.10, 0.2, 0.5, 90, 0.15, {{{0.5, 600, 1.8, -0.4, 0, 2.0}, {0.2, 420, 0.4, 0, 4, 1.0}}}},
    {"park", 250, 0.08, 0.3, 0.3, 90, 0.02, {{{2.5, 3400, 0.12, 0.6, 1, 1.0}, {0.4, 230, 0.3, 0.2, 6, 0.5}}}},
    {"cafe", 600, 0.10, 2.5, 0.2, 100, 0.08, {{{3.5, 190, 0.25, 0.25, 8, 1.2}, {1.0, 2900, 0.06, 0, 2, 1.5}}}},
    {"train", 180, 0.05, 1.4, 0.3, 65, 0.50, {{{2.0, 450, 0.07, 0, 0, 2.5}, {0.5, 200, 0.3, 0.2, 6, 0.5}}}},
    {"beach", 900, 0.25, 0.15, 0.7, 80, 0.01, {{{0.4, 1700, 0.35, -0.4, 3, 0.7}, {0.3, 1500, 2.0, 0.3, 0, 1.5}}}},
    {"office", 200, 0.15, 0.1, 0.1, 110, 0.30, {{{3.0, 2300, 0.025, 0, 0, 2.5}, {0.5, 170, 0.3, 0.2, 7, 0.6}}}},
    {"rain", 1500, 0.60, 0.1, 0.2, 70, 0.01, {{{14, 4200, 0.012, 0, 0, 2.5}, {0.1, 120, 2.5, -0.3, 0, 2.5}}}},
    {"factory", 700, 0.20, 4.0, 0.4, 150, 0.60, {{{1.2, 900, 0.15, 0, 3, 1.6}, {0.3, 3000, 0.7, 0, 0, 1.5}}}},
}};

/// Multiplies every quantity of `scene` by its own random factor, of about `octaves` either way.
Scene varied(Scene scene, double octaves, Random& random) {
  const auto vary = [&](std::initializer_list<double*> values, double spread) {
    for (double* value : values) *value *= std::exp2(spread * random.normal());
  };
  vary({&scene.rumble_hz, &scene.hiss, &scene.swell_hz, &scene.hum_level}, 2 * octaves);
  vary({&scene.hum_hz}, octaves);
  for (Event& event : scene.events) {
    vary({&event.per_second, &event.level}, 1.5 * octaves);
    vary({&event.pitch_hz, &event.length_s}, octaves / 2);
  }
  return scene;
}

Scene class_scene(Index label, Index seed) {
  Random random("class", {seed, label});
  const Scene& base = named_scenes.at(label % named_scenes.size());
  return label < std::ssize(named_scenes) ? base : varied(base, 1.2, random);
}

std::string class_name(Index label) {
  const char* name = named_scenes.at(label % named_scenes.size()).name;
  const Index round = label / std::ssize(named_scenes);
  return round == 0 ? name : fmt::format("{}_{}", name, round + 1);
}

void add_background(const Scene& scene, double rate, Random& random, Signal& out) {
  const double follow = 1 - std::exp(-tau * scene.rumble_hz / rate);
  const double rumble_gain = std::sqrt(2 / follow - 1);
  const double start = random.uniform(0, tau);
  double rumble = 0;
  for (size_t i = 0; i < out.size(); ++i) {
    const double time = static_cast<double>(i) / rate;
    const double white = random.uniform(-1, 1);
    rumble += follow * (white - rumble);
    const double swell = 1 + scene.swell_depth * std::sin(start + tau * scene.swell_hz * time);
    const double hum = std::sin(start + tau * scene.hum_hz * time);
    out[i] +=
        static_cast<float>(swell * (rumble_gain * rumble + scene.hiss * white) + scene.hum_level * hum * (1 + hum));
  }
}

void add_event(const Event& event, double start_s, double rate, Random& random, Signal& out) {
  const double length = event.length_s * random.uniform(0.6, 1.4) * rate;
  const double level = event.level * random.uniform(0.3, 1.2);
  const double glide = std::exp2(event.glide / length);
  double turn = tau * std::min(event.pitch_hz * std::exp2(0.15 * random.normal()) / rate, 0.2);  // radians in a sample
  double phase = 0;
  double low = 0;
  double band = 0;
  const auto first = static_cast<Index>(start_s * rate);
  for (Index i = std::max<Index>(first, 0); i < std::min(first + static_cast<Index>(length), std::ssize(out)); ++i) {
    const double age = static_cast<double>(i - first) / length;
    double value = 0;
    phase += turn *= glide;
    for (int k = 1; k <= event.harmonics && k * turn < std::numbers::pi; ++k) value += std::sin(k * phase) / k;
    if (event.harmonics == 0) {
      // A state-variable filter, which is stable up to this frequency.
      const double tuning = std::min(turn, 1.0);
      band += tuning * (random.uniform(-1, 1) - low - 0.6 * band);
      low += tuning * band;
      value = band * 1.5 / std::sqrt(tuning);
    }
    out[i] += static_cast<float>(level * value * 2.6 * std::sqrt(age) * (1 - age));
  }
}

Signal render(const SynthOptions& options, Index label, Index location, Index take) {
  Random place("location", {options.seed, label, location});
  Scene scene = varied(class_scene(label, options.seed), 0.45, place);
  Event stray = class_scene(place.below(options.classes), options.seed).events.at(place.below(2));
  stray.per_second *= place.uniform(0.1, 0.9);
  const double level = 0.03 * std::exp2(0.7 * place.normal());

  Random random("clip", {options.seed, label, location, take});
  scene = varied(scene, 0.12, random);
  const auto rate = static_cast<double>(options.sample_rate);
  Signal out(std::max<Index>(1, std::llround(options.duration_s * rate)));
  add_background(scene, rate, random, out);
  for (const Event& event : {scene.events[0], scene.events[1], stray}) {
    for (double time = -event.length_s;
         (time -= std::log(1 - random.uniform()) / event.per_second) < options.duration_s;) {
      add_event(event, time, rate, random, out);
    }
  }
  // Each device after the first has its own tilt.
  const double tilt =
      take % options.devices == 0 ? 0 : Random("device", {options.seed, take % options.devices}).uniform(-0.8, 0.8);
  float previous = 0;
  for (float& sample : out)
    sample = static_cast<float>(std::tanh(level * (sample + tilt * std::exchange(previous, sample))));
  return out;
}

}  // namespace

void synthesise_dataset(const Path& folder, const SynthOptions& options, ThreadPool& threads, Observer& observer) {
  const Index count = options.classes * options.locations * options.clips;
  Tally tally(observer, "Generating", count);
  const auto write_clip = [&](Index i) {
    const Index label = i / options.clips / options.locations;
    const Index location = i / options.clips % options.locations;
    const Index take = i % options.clips;
    const std::string place = fmt::format("{}-{}", class_name(label), location + 1);
    const std::string name = fmt::format("audio/{}-{}.wav", place, take + 1);
    write_wav(folder / name, render(options, label, location, take), options.sample_rate);
    tally.tick();
    return table_line(std::array{name, class_name(label), place, fmt::format("d{}", take % options.devices + 1)}, ',');
  };
  std::string list = "filename,scene_label,identifier,source_label\n";
  threads.in_order<std::string>(count, write_clip, [&](Index, std::string& line) { list += line; });
  write_file(folder / "meta.csv", list);
}

}  // namespace soundmark
