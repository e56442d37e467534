#include <cmath>
#include <vector>

#define EACH for (std::size_t i = 0; i < n; i++)
using Bytes = std::vector<unsigned char>;
using Numbers = std::vector<int>;

template <class Function> void apply_each(int *a, std::size_t n, Function f) { EACH a[i] = f(a[i]); }

extern "C" {
//? vectorise value-reloaded invert
void invert(Bytes &a, std::size_t n) { EACH a[i] = ~a[i]; }
void invert_helped(Bytes &a, std::size_t n) { auto *data = a.data(); EACH data[i] = ~data[i]; }

//? vectorise uncheckable-overlap look_up
void look_up(int *to, int *table, int *key, std::size_t n) { EACH to[i] = table[key[i]]; }
void look_up_helped(int *__restrict to, int *table, int *key, std::size_t n) { EACH to[i] = table[key[i]]; }

//? parallel may-overlap twice
void twice(int *to, int *from, std::size_t n) { EACH to[i] = 2 * from[i]; }
void twice_helped(int *__restrict to, int *from, std::size_t n) { EACH to[i] = 2 * from[i]; }

//? vectorise check-may-fail evens
int evens(Numbers &a, std::size_t n) { int sum = 0; EACH sum += a.at(i * i); return sum; }
int evens_helped(Numbers &a, std::size_t n) { int sum = 0; a.at((n - 1) * (n - 1)); EACH sum += a[i * i]; return sum; }

//? vectorise bound-reloaded count
void count(unsigned char *to, Bytes &a) { for (std::size_t i = 0; i < a.size(); i++) to[i] = i; }
void count_helped(unsigned char *to, Bytes &a) { auto n = a.size(); EACH to[i] = i; }

//? vectorise float-order total
float total(float *a, std::size_t n) { float sum = 0; EACH sum += a[i]; return sum; }
float total_helped(float *a, std::size_t n) {
  float sum = 0;
  EACH {
#pragma clang fp reassociate(on)
    sum += a[i];
  }
  return sum;
}

//? vectorise float-extreme-order peak
float peak(float *a, std::size_t n) { float most = 0; EACH most = std::max(most, a[i]); return most; }
float peak_helped(float *a, std::size_t n) { float most = 0; EACH most = std::fmax(most, a[i]); return most; }

//? vectorise scalar-call curve
int elsewhere(int);
inline int here(int x) { return x * x; }
void curve(int *a, std::size_t n) { EACH a[i] = elsewhere(a[i]); }
void curve_helped(int *a, std::size_t n) { EACH a[i] = here(a[i]); }

//? vectorise indirect-call apply
void apply(int *a, std::size_t n, int (*f)(int)) { EACH a[i] = f(a[i]); }
void apply_helped(int *a, std::size_t n) { apply_each(a, n, [](int x) { return x * x; }); }

//? vectorise buffer-may-grow squares
void squares(Numbers &a, std::size_t n) { EACH a.push_back(i * i); }
void squares_helped(Numbers &a, std::size_t n) { a.resize(n); EACH a[i] = i * i; }
}
