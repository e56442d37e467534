struct image { unsigned char *pixels; int width, gain; };

void brighten(struct image *m) {
  for (int x = 0; x < m->width; x++)
    m->pixels[x] = m->pixels[x] * m->gain >> 8;
}

void clear(int rows, int columns, float a[rows][columns], float b[rows][columns]) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++)
      a[i][j] -= b[i][j];
}

void report(int value);

static void tell(int n) {
  for (int i = 0; i < n; i++)
    report(i);
}

void once(int n) { tell(n); }
void again(int n) { tell(n + 1); }
