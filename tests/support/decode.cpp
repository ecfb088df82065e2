// Writes a file's samples to standard output as the decoder gives them, as interleaved floats, and its rate and
// channels to standard error.

#include <cstdio>

#include "audio/decoder.h"

int main(int argc, char** argv) try {
  using namespace soundmark;
  if (argc != 2) return 2;
  Decoder decoder(argv[1]);
  AudioBlock last;
  for (AudioBlock block; (block = decoder.next()).frames > 0; last = block) {
    std::vector<float> frames(block.frames * block.channels);
    for (Index i = 0; i < std::ssize(frames); ++i) frames[i] = block.channel(i % block.channels)[i / block.channels];
    std::fwrite(frames.data(), sizeof(float), frames.size(), stdout);
  }
  fmt::print(stderr, "{} {} {}\n", last.sample_rate, last.channels, decoder.warnings().size());
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
