/* Appends one scaled value for each input, after a `reserve`. */
#include <vector>
#include <stdint.h>
#include <stdio.h>

__attribute__((noinline)) void kernel(std::vector<float> &out, const float *in, size_t count, float gain) {
  for (size_t i = 0; i < count; i++) out.push_back(in[i] * gain);
}

int main(void) {
  __typeof__(kernel) *volatile run = kernel; /* hides the arguments */
  uint64_t sum = 0;
  static float in[2048];
  for (int i = 0; i < 2048; i++) in[i] = i % 37;
  std::vector<float> out;
  out.reserve(2048);
  for (int r = 0; r < 100000; r++) out.clear(), run(out, in, 2048, r % 9), sum += out[r % 2048];
  printf("%llu\n", (unsigned long long)sum);
}
