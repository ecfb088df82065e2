/* The library for C and other languages. classifier.h and stream.h say what each part does.
 *
 * A function that fails returns null, -1 or a size of 0, and soundmark_error() then gives the cause. Sample counts are
 * frames: a buffer holds frames * channels interleaved floats. */

#ifndef SOUNDMARK_C_H
#define SOUNDMARK_C_H

/* NOLINTBEGIN: this is C. */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct soundmark_classifier soundmark_classifier;
typedef struct soundmark_stream soundmark_stream;

typedef struct soundmark_answer {
  const char* label; /* UTF-8. It lasts as long as the classifier. */
  float confidence;
  int uncertain;
  int silent;
  int repeated;
  double start_s;
  double end_s;
} soundmark_answer;

/* The message of this thread's last failure. */
const char* soundmark_error(void);

soundmark_classifier* soundmark_load(const char* path, int threads);
soundmark_classifier* soundmark_load_memory(const void* bytes, size_t size, int threads);
void soundmark_free(soundmark_classifier* classifier);

size_t soundmark_label_count(const soundmark_classifier* classifier);
const char* soundmark_label(const soundmark_classifier* classifier, size_t index);
int soundmark_sample_rate(const soundmark_classifier* classifier);
int soundmark_least_sample_rate(const soundmark_classifier* classifier);
double soundmark_window_s(const soundmark_classifier* classifier);
double soundmark_threshold(const soundmark_classifier* classifier);
size_t soundmark_embedding_size(const soundmark_classifier* classifier);

/* `answer` may be null. So may `probabilities`, which otherwise has room for one for each label. */
int soundmark_classify(const soundmark_classifier* classifier, const float* samples, size_t frames, int sample_rate,
                       int channels, soundmark_answer* answer, float* probabilities);
int soundmark_embed(const soundmark_classifier* classifier, const float* samples, size_t frames, int sample_rate,
                    int channels, float* embedding);

/* Its pointers last for the call only. */
typedef void (*soundmark_listener)(const soundmark_answer* answer, const float* probabilities, void* user);

soundmark_stream* soundmark_stream_open(const soundmark_classifier* classifier, int sample_rate, int channels,
                                        double overlap, soundmark_listener listener, void* user);
int soundmark_stream_push(soundmark_stream* stream, const float* samples, size_t frames);
int soundmark_stream_finish(soundmark_stream* stream);
void soundmark_stream_free(soundmark_stream* stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
