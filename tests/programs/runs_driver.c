#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#define least(a, b) ((a) < (b) ? (a) : (b))
#define most(a, b) ((a) > (b) ? (a) : (b))
/* Whatever is stored over the state, its positions stay within the arrays. */
struct state { uint16_t at, size; uint8_t small, key[4], repeats : 2; };
#define KERNEL(name) __attribute__((noinline)) unsigned name(struct state *s, T *a, const T *b, const T *up, \
    const T *down, size_t n, size_t far, int p, int q, unsigned m, unsigned w, int stride)
static uint32_t hash;
static void mix(uint32_t value) { hash = (hash ^ value) * 16777619 + (hash >> 15); }
__attribute__((noinline)) void note(unsigned value) { mix(value); }
// LOOPS
enum { PAGE = 4096, USED = 2048, ROOM = 70000 };
static uint32_t seed;
static uint32_t draw(uint32_t below) { return ((seed = seed * 1664525 + 1013904223) >> 8) % below; }
#define ONE_OF(...) ((const int[]){__VA_ARGS__}[draw(sizeof (int[]){__VA_ARGS__} / sizeof(int))])
static T first[ROOM + USED], second[ROOM + USED];

static void fill(T *array, size_t count, int odd_ones) {
  for (size_t i = 0; i < count; i++) array[i] = 10 + i * 7 % 200;
  while (odd_ones--) array[draw(count)] = ONE_OF(0, 1, 7, 253);
}

static void mix_all(const T *array, size_t count) {
  for (size_t i = 0; i < count; i++) mix(array[i] >= 0 && array[i] < 1e6 ? array[i] * 1024.0 : 5);
}

int main(void) {
  typeof(k0) *volatile kernels[] = {NAMES};
  char *pages = mmap(0, 4 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + PAGE, 2 * PAGE, PROT_READ | PROT_WRITE);
  T *low = (T *)(pages + PAGE), *high = (T *)(pages + 3 * PAGE);
  for (unsigned k = 0; k < sizeof kernels / sizeof *kernels; k++) {
    seed = hash = SEED;
    memset(first, 0, sizeof first), memset(second, 0, sizeof second);
    for (int round = 0; round < 60; round++) {
      fill(first, USED, draw(3)), fill(second, USED, ONE_OF(0, 0, 3, 30)), fill(low, high - low, ONE_OF(0, 0, 4));
      low[0] = high[-1] = 255;
      T *a = first + 700, *b = draw(4) ? second + 700 : a + ONE_OF(0, 1, -1, -9, 20, 40);
      struct state own, *s = draw(5) ? &own : (struct state *)(a + 2 * ONE_OF(0, 4, 20, 60));
      *s = (struct state){ONE_OF(0, 5, 39, 41, 300), ONE_OF(0, 6, 31, 63, 99), ONE_OF(0, 30, 250), {3, 1, 4, 9}, 2};
      size_t n = ONE_OF(0, 1, 7, 33, 64, 65, 130, 200, 300), ahead = ONE_OF(1, 31, 64, 65, 100, 200, 600);
      int p = ONE_OF(0, 1, 3, -4, 20, 70, 150), q = ONE_OF(0, 9, 60, 120, 290), stride = ONE_OF(1, 1, 1, 2, -1, 0);
      unsigned m = ONE_OF(1, 3, 16, 32, 33, 64, 100, 256), w = ONE_OF(0, 1, 30, 250, -20, -70, 0x7fffffe0);
      errno = 0;
      mix(kernels[k](s, a, b, high - ahead, low + ahead - 1, n, draw(2) ? -1 : ahead, p, q, m, w, stride));
      mix(errno), mix(s->at), mix(s->small), mix_all(first, USED);
    }
    printf("%08x\n", hash), fflush(stdout);
  }
}
