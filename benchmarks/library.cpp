// Times the library on noise at 44.1 kHz. `one` and `batch` print the seconds for a clip; `stream` prints the longest
// that a push of 10 ms took over ten minutes of 48 kHz, and then the process's peak memory in MiB.
// Usage: bench_library MODEL one|batch|stream THREADS CLIP_SECONDS

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>

#include "base/random.h"
#include "base/stopwatch.h"
#include "soundmark/stream.h"

int main(int argc, char** argv) {
  using namespace soundmark;
  if (argc != 5) return 2;
  const std::string_view task = argv[2];
  const Classifier classifier = Classifier::load(argv[1], std::stoi(argv[3]));
  Random random("signal", {});
  std::vector<float> samples(static_cast<size_t>(44100 * std::stod(argv[4])));
  std::ranges::generate(samples, [&] { return static_cast<float>(0.1 * random.normal()); });
  if (task == "stream") {
    Stream stream(classifier, {.sample_rate = 48000}, [](const WindowAnswer& /*answer*/) {});
    double worst_s = 0;
    for (size_t push = 0; push < 60000; ++push) {
      const Stopwatch watch;
      stream.push(std::span(samples).subspan(push * 480 % (samples.size() - 480), 480));
      worst_s = std::max(worst_s, watch.seconds());
    }
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("{} {}\n", worst_s, usage.ru_maxrss / 1024);
    return 0;
  }
  const std::vector<Audio> clips(task == "one" ? 100 : 1000, {samples, 44100});
  classifier.classify(std::span(clips).first(4));
  const Stopwatch watch;
  if (task == "batch") classifier.classify(clips);
  for (size_t i = 0; i < clips.size() && task == "one"; ++i) classifier.classify(clips[i]);
  fmt::print("{}\n", watch.seconds() / static_cast<double>(clips.size()));
}
