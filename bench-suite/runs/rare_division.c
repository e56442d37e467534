/* A limiter that divides only the few samples above its threshold. */
#include <stdint.h>
#include <stdio.h>

__attribute__((noinline)) void kernel(double *out, const double *in, int count, double threshold) {
  for (int i = 0; i < count; i++) {
    double level = in[i];
    out[i] = level > threshold ? threshold + (level - threshold) / (1 + level) : level;
  }
}

int main(void) {
  __typeof__(kernel) *volatile run = kernel; /* hides the arguments */
  uint64_t sum = 0;
  static double in[2000], out[2000];
  for (int i = 0; i < 2000; i++) in[i] = i % 500 == 499 ? 90 : i % 37;
  for (int r = 0; r < 100000; r++) run(out, in, 2000, 40 + r % 9), sum += out[r % 2000] * 64;
  printf("%llu\n", (unsigned long long)sum);
}
