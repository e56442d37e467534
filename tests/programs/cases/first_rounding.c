/* The inner loop is empty for row 0, so that row alone multiplies and adds constants. */
int printf(const char *, ...);

__attribute__((noinline)) float decay(float *rows, const float *gains, int count) {
  float last = 2, total = 3;
  for (int i = 0; i < count; i++) {
    for (int j = 0; j < i; j++) {
      rows[i] = rows[i] * 0.55f + gains[i] * 0.3f;
      last = last * 0.55f + rows[i] * 0.3f;
    }
    total = total * 0.55f + last * 0.3f;
  }
  return total * 0.55f + 0.3f;
}

int main(void) {
  static float rows[4], gains[4];
  volatile int count = 1;
  printf("%a\n", decay(rows, gains, count));
}
