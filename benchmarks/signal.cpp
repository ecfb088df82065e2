// Prints the seconds that signal processing takes for 10 s at 44.1 kHz, with a clip for each thread at a time.
// Usage: bench_signal log-mel|stretch|shift THREADS

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/stopwatch.h"
#include "base/thread_pool.h"
#include "dsp/effects.h"
#include "dsp/front_end.h"
#include "recipe/recipe.h"

int main(int argc, char** argv) {
  using namespace soundmark;
  if (argc != 3) return 2;
  const std::string_view task = argv[1];
  ThreadPool threads(std::stol(argv[2]));
  Random random("signal", {});
  Signal samples(441000);
  std::ranges::generate(samples, [&] { return static_cast<float>(0.1 * random.normal()); });
  const FrontEnd front_end(load_recipe("multires").front_end);
  const auto work = [&](Index /*clip*/) {
    thread_local Buffer scratch;
    thread_local const Buffer features(front_end.options().layout(std::ssize(samples)).size());
    if (task == "log-mel") front_end.compute(samples, features.data(), scratch);
    if (task == "stretch") time_stretch(samples, 1.07);
    if (task == "shift") pitch_shift(samples, std::exp2(0.1));
  };
  constexpr Index clips = 100;
  threads.for_each(2 * threads.size(), work);
  const Stopwatch watch;
  threads.for_each(clips, work);
  fmt::print("{}\n", watch.seconds() / clips);
}
