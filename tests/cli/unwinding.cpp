// Loops among exceptions, destructors and coroutines. It prints what they compute.
#include <coroutine>
#include <cstdio>
#include <stdexcept>
#include <vector>

struct Noisy {
  int id;
  ~Noisy() { std::printf("~%d ", id); }
};

struct Image { unsigned char *pixels; int width, gain; };

__attribute__((noinline)) int checked(const std::vector<int> &values, size_t count) {
  Noisy outer{1};
  int sum = 0;
  for (size_t i = 0; i < count; i++) sum += values.at(i);
  return sum;
}

__attribute__((noinline)) int caught(const std::vector<int> &values, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++) {
    Noisy each{i};
    try {
      if (i == 0) sum += 100;
      sum += checked(values, 30 * i);
    } catch (const std::out_of_range &) {
      for (int j = 0; j < i; j++) sum -= j;
      if (i == 4) throw;
    }
  }
  return sum;
}

__attribute__((noinline)) void brighten(Image *m) {
  Noisy outer{2};
  for (int x = 0; x < m->width; x++) m->pixels[x] = m->pixels[x] * m->gain >> 2;
  if (m->gain > 5) throw std::runtime_error("too bright");
}

struct Numbers {
  struct promise_type {
    int value;
    Numbers get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int next) { value = next; return {}; }
    void return_void() {}
    void unhandled_exception() { value = -1; }
  };
  std::coroutine_handle<promise_type> handle;
};

__attribute__((noinline)) Numbers rows(Image *m, const std::vector<int> &values, int count) {
  Noisy held{3};
  for (int y = 0; y < count; y++) {
    for (int x = 0; x < m->width; x++) m->pixels[x] += m->gain;
    co_yield y == 0 ? 7 : values.at(20 * y) + m->pixels[y];
  }
}

int main() {
  std::vector<int> values(70);
  unsigned char pixels[64];
  for (int i = 0; i < 64; i++) pixels[i] = values[i] = i * 7;
  for (int count = 0; count < 7; count++) {
    Image image{pixels, 64, count + 1};
    try {
      std::printf("%d ", caught(values, count));
    } catch (const std::exception &) { std::printf("rethrown "); }
    try { brighten(&image); } catch (const std::exception &error) { std::printf("%s ", error.what()); }
    Numbers numbers = rows(&image, values, count);
    do {
      numbers.handle.resume();
      if (count) std::printf("%d ", numbers.handle.promise().value);
    } while (!numbers.handle.done());
    numbers.handle.destroy();
    std::puts("");
  }
}
