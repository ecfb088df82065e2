// Follows a microphone:  arecord -t raw -f FLOAT_LE -r 48000 | stream scenes.model 48000

#include <soundmark/stream.h>

#include <array>
#include <cstdio>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: stream MODEL SAMPLE_RATE < SAMPLES");
  const auto print = [](const soundmark::WindowAnswer& window) {
    std::cout << window.start_s << " s to " << window.end_s << " s: " << window.label << '\n' << std::flush;
  };
  soundmark::Stream stream(soundmark::Classifier::load(argv[1]), {.sample_rate = std::stoi(argv[2])}, print);

  std::array<float, 480> block{};
  while (const size_t count = std::fread(block.data(), sizeof(float), block.size(), stdin))
    stream.push({block.data(), count});
  stream.finish();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
