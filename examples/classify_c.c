/* classify.cpp in C, for up to a minute of audio. */

#include <soundmark/soundmark_c.h>
#include <stdio.h>
#include <stdlib.h>

enum { most_samples = 60 * 48000, most_labels = 10000 };
static float samples[most_samples];
static float probabilities[most_labels];

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: classify_c MODEL SAMPLE_RATE < SAMPLES\n", stderr);
    return 2;
  }
  const size_t count = fread(samples, sizeof(float), most_samples, stdin);
  soundmark_classifier* classifier = soundmark_load(argv[1], 1);
  soundmark_answer answer;
  if (!classifier || soundmark_classify(classifier, samples, count, atoi(argv[2]), 1, &answer, probabilities) != 0) {
    fprintf(stderr, "%s\n", soundmark_error());
    soundmark_free(classifier);
    return 1;
  }
  printf("%s%s\n", answer.label, answer.uncertain ? " (uncertain)" : "");
  for (size_t i = 0; i < soundmark_label_count(classifier); ++i)
    printf("%g %s\n", probabilities[i], soundmark_label(classifier, i));
  soundmark_free(classifier);
  return 0;
}
