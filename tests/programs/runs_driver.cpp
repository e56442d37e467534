#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <vector>
using Vector = std::vector<T>;
#define KERNEL(name) __attribute__((noinline)) size_t name(Vector &out, Vector &other, const Vector &in, \
    std::deque<T> &queue, size_t n, size_t p)
// LOOPS
static uint32_t seed, hash;
static size_t one_of(std::initializer_list<size_t> all) { return all.begin()[((seed = seed * 1664525 + 1013904223) >> 8) % all.size()]; }
static void mix(uint32_t value) { hash = (hash ^ value) * 16777619 + (hash >> 15); }

int main() {
  for (auto *volatile kernel : {NAMES}) {
    seed = hash = SEED;
    for (int round = 0; round < 50; round++) {
      Vector in(300), out(300, 2), other;
      for (size_t i = 0; i < in.size(); i++) in[i] = 10 + i * 7 % 200;
      in[one_of({0, 40, 170, 299})] = one_of({7, 253});
      std::deque<T> queue(in.begin(), in.begin() + one_of({0, 30, 129, 300}));
      out.reserve(300 + one_of({0, 1, 20, 64, 129, 130, 700})), other.reserve(one_of({0, 50, 300}));
      Vector &second = one_of({0, 0, 0, 1}) ? out : other;
      const Vector &read = one_of({0, 0, 0, 1}) ? out : in;
      try {
        mix(kernel(out, second, read, queue, one_of({0, 1, 9, 64, 130, 300}), one_of({0, 3, 50, 200})));
      } catch (...) {
        mix(1);
      }
      for (auto *each : {&out, &other}) {
        mix(each->capacity());
        for (T value : *each) mix(value);
      }
      for (T value : queue) mix(value);
    }
    printf("%08x\n", hash), fflush(stdout);
  }
}
