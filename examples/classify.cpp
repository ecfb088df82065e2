// Classifies raw mono floats:  ffmpeg -i street.wav -ac 1 -ar 48000 -f f32le - | classify scenes.model 48000

#include <soundmark/classifier.h>

#include <cstdio>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: classify MODEL SAMPLE_RATE < SAMPLES");
  const auto classifier = soundmark::Classifier::load(argv[1]);
  std::vector<float> samples;
  for (float sample = 0; std::fread(&sample, sizeof(sample), 1, stdin) == 1;) samples.push_back(sample);

  const soundmark::Answer answer = classifier.classify({.samples = samples, .sample_rate = std::stoi(argv[2])});
  std::cout << answer.label << (answer.uncertain ? " (uncertain)\n" : "\n");
  for (size_t i = 0; i < answer.probabilities.size(); ++i) {
    std::cout << answer.probabilities[i] << ' ' << classifier.labels()[i] << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
