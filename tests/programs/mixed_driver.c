/* Compiles as C and as C++. */
#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
typedef uint8_t u8; typedef uint16_t u16; typedef uint32_t u32; typedef size_t usize; typedef float f32; typedef double f64;
typedef ELEMENT T;
#define KERNEL(name) __attribute__((noinline)) T name(T *a, usize a_length, T *b, usize b_length, T *limit, T *cursor, \
    usize n, usize w, usize p, usize m, usize stride, usize wild)
#define INLINE __attribute__((always_inline)) static inline
static u32 hash, seed;
static void mix(u32 value) { hash = (hash ^ value) * 16777619 + (hash >> 15); }
/* The sign and payload of a NaN may differ. */
static void mix_value(T value) { union { T value; u32 words[2]; } bits = {.words = {0, 0}}; if (value == value) bits.value = value; mix(bits.words[0]), mix(bits.words[1]); }
__attribute__((noinline)) void note(T value) { mix_value(value); }

#ifdef __cplusplus
struct Guard { T *sum; ~Guard() { note(*sum); } };
#define GUARD(sum) Guard guard{&sum}
__attribute__((noinline, noreturn)) void fail(usize at) { throw at; }
#else
INLINE void leave(T **sum) { note(**sum); }
#define GUARD(sum) __attribute__((cleanup(leave))) T *guard = &sum
static jmp_buf back;
__attribute__((noinline, noreturn)) void fail(usize at) { mix(at), longjmp(back, 1); }
#endif

__attribute__((noinline)) void may_fail(usize at) { mix(at); if (at % 4 == 3) fail(at); }
INLINE usize checked(usize at, usize length) { if (at >= length) fail(at); return at; }
INLINE usize least(usize one, usize other) { return one < other ? one : other; }
INLINE usize small(T *cell) { return *(u8 *)cell & 63; }
INLINE usize advance(T *cell) { return (*(u8 *)cell)++; }
INLINE T root(T value) { return sizeof value == 4 ? sqrtf(value) : sqrt(value); }
// LOOPS
enum { USED = 1200 };
static u32 draw(u32 below) { return ((seed = seed * 1664525 + 1013904223) >> 8) % below; }
static long one_of(const long *all, usize count) { return all[draw(count)]; }
#define ONE_OF(...) ({ const long all[] = {__VA_ARGS__}; one_of(all, sizeof all / sizeof *all); })
static T arena[2048], fresh[2048];

int main(void) {
  static __typeof__(k0) *volatile kernels[] = {NAMES};
  for (int i = 0; i < 2048; i++) fresh[i] = 10 + i * 7 % 200;
  static unsigned k;
  for (; k < sizeof kernels / sizeof *kernels; k++) {
    seed = hash = SEED;
    static int round;
    for (round = 0; round < 48; round++) {
      memcpy(arena, fresh, sizeof arena);
      T *a = arena + 50, *b = draw(2) ? arena + 600 : a + ONE_OF(0, 1, -1, -9, 20);
      T *limit = draw(3) ? arena : a + draw(12), *cursor = draw(4) ? arena + 1 : a + draw(30);
      usize n = ONE_OF(0, 1, 2, 3, 9, 12, 12, 33, 70), w = ONE_OF(1, 5, 12, 12), p = ONE_OF(0, 1, 3, 20), m = ONE_OF(1, 3, 16, 40);
      usize stride = ONE_OF(1, 1, 2, 0), wild = ONE_OF(0, 0, 1, -1, -5, 250, 65530, 1 << 30);
      usize a_length = ONE_OF(500, 500, 500, 10, (long)n), b_length = ONE_OF(500, 500, 500, 30, (long)n);
      b[draw(40)] = 7, *(u8 *)limit = n, *(u8 *)cursor = ONE_OF(0, 3, 250), errno = 0;
#define RUN mix_value(kernels[k](a, a_length, b, b_length, limit, cursor, n, w, p, m, stride, wild))
#ifdef __cplusplus
      try { RUN; } catch (usize at) { mix(at); }
#else
      if (!setjmp(back)) RUN;
#endif
      mix(errno);
      for (int i = 0; i < USED; i++) mix_value(arena[i]);
    }
    printf("%08x\n", hash), fflush(stdout);
  }
}
