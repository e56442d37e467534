#include <math.h>
#include <string.h>

#define EACH for (long i = 0; i < n; i++)

//? parallel flow-dependence smooth
void smooth(int *a, long n) { EACH a[i + 2] = a[i] + 1; }
void smooth_helped(int *restrict to, int *a, long n) { EACH to[i + 2] = a[i] + 1; }

//? parallel anti-dependence shift
void shift(int *a, long n) { EACH a[i] = a[i + 1] + 1; }
void shift_helped(int *restrict to, int *a, long n) { EACH to[i] = a[i + 1] + 1; }

//? parallel output-dependence last
void last(long *restrict found, int *a, long n) { EACH if (a[i]) *found = i; }
void last_helped(long *restrict found, int *a, long n) {
  long at = -1;
  EACH if (a[i]) at = i;
  if (at >= 0) *found = at;
}

//? vectorise irregular-access bins
void bins(int *restrict count, float *x, long n) { EACH count[(int)(x[i] * 8)]++; }
void bins_helped(int *restrict count, int *restrict bin, float *x, long n) {
  EACH bin[i] = x[i] * 8;
  EACH count[bin[i]]++;
}

//? vectorise uncheckable-overlap look_up
void look_up(int *to, int *table, int *key, long n) { EACH to[i] = table[key[i]]; }
void look_up_helped(int *restrict to, int *table, int *key, long n) { EACH to[i] = table[key[i]]; }

//? parallel may-overlap twice
void twice(int *to, int *from, long n) { EACH to[i] = 2 * from[i]; }
void twice_helped(int *restrict to, int *from, long n) { EACH to[i] = 2 * from[i]; }

//? parallel subscripts-may-meet rows
void rows(int *a, int n, int used, int width) {
  for (int i = 0; i < n; i++) for (int j = 0; j < used; j++) a[i * width + j]++;
}
void rows_helped(int *a, int n, int used, int width) {
  if (used <= width) for (int i = 0; i < n; i++) for (int j = 0; j < used; j++) a[i * width + j]++;
}

//? parallel parts-may-overlap halves
void halves(int *a, long n, long half) { EACH a[i] += a[half + i]; }
void halves_helped(int *restrict low, int *high, long n) { EACH low[i] += high[i]; }

struct buffer { char *data; long length, room; };

//? vectorise value-reloaded invert
void invert(struct buffer *b, long n) { EACH b->data[i] ^= 1; }
void invert_helped(struct buffer *b, long n) { char *data = b->data; EACH data[i] ^= 1; }

//? vectorise load-not-hoisted bump
void bump(int **row, int *key, long n) { EACH if (key[i]) (*row)[i]++; }
void bump_helped(int **row, int *key, long n) { int *to = *row; EACH if (key[i]) to[i]++; }

//? vectorise updated-in-memory tally
void tally(long *restrict sum, int *a, long n) { EACH if (a[i] > 0) *sum += a[i]; }
void tally_helped(long *restrict sum, int *a, long n) { long all = *sum; EACH if (a[i] > 0) all += a[i]; *sum = all; }

//? vectorise buffer-may-grow append
void grow(struct buffer *, long);
void append(struct buffer *b, long n) { EACH { if (b->length == b->room) grow(b, 1); b->data[b->length++] = i; } }
void append_helped(struct buffer *b, long n) { grow(b, n); char *to = b->data + b->length; EACH to[i] = i; b->length += n; }

//? vectorise several-results bits
long bits(unsigned char *from, long n, long left, long *rest) {
  long all = 0;
  EACH { if (i == left) { *rest = all; return 0; } all += from[i]; }
  return all;
}
long bits_helped(unsigned char *from, long n, long left, long *rest) {
  long all = 0, end = left >= 0 && left < n ? left : n;
  for (long i = 0; i < end; i++) all += from[i];
  return end < n ? *rest = all, 0 : all;
}

//? vectorise carried-value ramp
void ramp(long *a, long n) { long x = 0; EACH a[i] = x += i; }
void ramp_helped(long *a, long n) { EACH a[i] = i * (i + 1) / 2; }

//? vectorise unknown-count spaces
int spaces(char *text) { int sum = 0; for (long i = 0; text[i]; i++) sum += text[i] == ' '; return sum; }
int spaces_helped(char *text) { int sum = 0; long n = strlen(text); EACH sum += text[i] == ' '; return sum; }

//? vectorise early-exit any
int any(int *a, long n) { EACH if (a[i] < 0) return 1; return 0; }
int any_helped(int *a, long n) { int found = 0; EACH found |= a[i] < 0; return found; }

//? vectorise check-may-fail checked
void checked(int *a, long n, unsigned long size) { EACH { if (3 * i * i >= size) __builtin_trap(); a[i]++; } }
void checked_helped(int *a, long n, unsigned long size) {
  if (n > 0 && 3 * (n - 1) * (n - 1) >= size) __builtin_trap();
  EACH a[i]++;
}

//? vectorise bound-reloaded fill
void fill(int *a, int *size) { for (int i = 0; i < *size; i++) a[i] = i; }
void fill_helped(int *a, int *size) { int n = *size; EACH a[i] = i; }

//? parallel counter-may-wrap narrow
int narrow(int *a, unsigned long n) { int sum = 0; for (unsigned i = 0;; i++) { if (i >= n) return sum; sum += a[i]; } }
int narrow_helped(int *a, unsigned long n) { int sum = 0; for (unsigned long i = 0; i < n; i++) sum += a[i]; return sum; }

//? vectorise may-set-errno roots -fno-math-errno
void roots(double *a, long n) { EACH a[i] = sqrt(a[i]); }

//? vectorise float-order total
float total(float *a, long n) { float sum = 0; EACH sum += a[i]; return sum; }
float total_helped(float *a, long n) {
  float sum = 0;
  EACH {
#pragma clang fp reassociate(on)
    sum += a[i];
  }
  return sum;
}

//? vectorise float-extreme-order peak
//? vectorise float-extreme-order peak -ffast-math
float peak(float *a, long n) { float most = 0; EACH most = a[i] > most ? a[i] : most; return most; }
float peak_helped(float *a, long n) { float most = 0; EACH most = fmaxf(most, a[i]); return most; }

//? vectorise scalar-call curve
int elsewhere(int);
static inline int here(int x) { return x * x; }
void curve(int *a, long n) { EACH a[i] = elsewhere(a[i]); }
void curve_helped(int *a, long n) { EACH a[i] = here(a[i]); }

//? vectorise indirect-call apply
void apply(int *a, long n, int (*f)(int)) { EACH a[i] = f(a[i]); }
void apply_helped(int *a, long n, int (*f)(int)) { if (f == here) EACH a[i] = here(a[i]); else EACH a[i] = f(a[i]); }

//? vectorise block-copy reverse
struct three { int x, y, z; };
void reverse(struct three *restrict to, struct three *from, long n) { EACH to[i] = from[n - i]; }
void reverse_helped(struct three *restrict to, struct three *from, long n) {
  EACH to[i].x = from[n - i].x, to[i].y = from[n - i].y, to[i].z = from[n - i].z;
}

//? vectorise conditional-store keep
void keep(int *restrict to, int *a, long n) { EACH if (a[i] * a[i] > 9) *to++ = a[i] * a[i]; }
void keep_helped(int *restrict to, int *restrict square, int *a, long n) {
  EACH square[i] = a[i] * a[i];
  EACH if (square[i] > 9) *to++ = square[i];
}

//? vectorise vectorising-disabled scalar
void scalar(int *a, long n) {
#pragma clang loop vectorize(disable)
  EACH a[i]++;
}
void scalar_helped(int *a, long n) { EACH a[i]++; }

//? vectorise counted-check spread
void spread(int *restrict to, int *a, unsigned long size, long step, long n) {
  EACH { if (2 * i + step >= size) __builtin_trap(); to[i] = a[2 * i + step]; }
}
void spread_helped(int *restrict to, int *a, unsigned long size, long step, long n) {
  if (n > 0 && (step >= size || 2 * (n - 1) + step >= size)) __builtin_trap();
  EACH to[i] = a[2 * i + step];
}
