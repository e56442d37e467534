void note(int row);

void scale(float *to, const float *from, const float *factor, int n) {
  for (int i = 0; i < n; i++)
    to[i] = from[i] * *factor;
}

void square(float grid[64][64]) {
  for (int y = 0; y < 64; y++)
    for (int x = 0; x < 64; x++)
      grid[y][x] *= grid[y][x];
}

__attribute__((noinline)) void walk(int rows) {
  for (int y = 0; y < rows; y++)
    note(y);
}

__attribute__((noinline)) void frame(void) { walk(24); }

void play(void) { frame(); }
