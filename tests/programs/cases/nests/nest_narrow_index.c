/* Versioning computes the index anew, and distribution needs it in its first pass. */
int printf(const char *, ...);

__attribute__((noinline)) double smooth(double *out, const double *in, unsigned from, unsigned count) {
  double state = 1;
  for (unsigned i = 0; i != count; i++) {
    state = state * 0.5 + in[from + i] / 3;
    out[from + i] = state;
  }
  return state;
}

int main(void) {
  static double in[300], out[300];
  for (int i = 0; i < 300; i++) in[i] = i % 7;
  for (volatile unsigned count = 0; count < 290; count += 17)
    printf("%a %a\n", smooth(out, in, count % 5, count), smooth(in + 1, in, count % 3, count));
}
