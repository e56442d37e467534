/* An echo from a delay line, whose position wraps around. */
#include <stdint.h>
#include <stdio.h>

struct line { float *samples; unsigned at, size; };

__attribute__((noinline)) void kernel(struct line *line, float *signal, int count) {
  for (int i = 0; i < count; i++) {
    float delayed = line->samples[line->at];
    line->samples[line->at] = signal[i];
    signal[i] = signal[i] * 0.5f + delayed * 0.25f + 1;
    if (++line->at == line->size) line->at = 0;
  }
}

int main(void) {
  __typeof__(kernel) *volatile run = kernel; /* hides the arguments */
  uint64_t sum = 0;
  static float samples[441], signal[2048];
  struct line line = {samples, 0, 441};
  for (int r = 0; r < 80000; r++) signal[r % 2048] = r % 100, run(&line, signal, 2048), sum += signal[r % 1000] * 64;
  printf("%llu\n", (unsigned long long)sum);
}
