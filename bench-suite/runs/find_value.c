/* Finds the first element that equals a key. */
#include <stdint.h>
#include <stdio.h>

__attribute__((noinline)) int kernel(const int *values, int count, int key) {
  for (int i = 0; i < count; i++)
    if (values[i] == key) return i;
  return -1;
}

int main(void) {
  __typeof__(kernel) *volatile run = kernel; /* hides the arguments */
  uint64_t sum = 0;
  static int values[3000];
  for (int i = 0; i < 3000; i++) values[i] = i;
  for (int r = 0; r < 200000; r++) sum += run(values, 3000, r * 7 % 3100);
  printf("%llu\n", (unsigned long long)sum);
}
