// Each kernel adds 1 to an element of `a` whenever its statement runs. Built with -DMAIN, the
// program prints how often that is, and how many elements it reaches, for sizes that it is given.
#define KERNEL(name) __attribute__((noinline)) void name(int n, int m, int a[64][64])

KERNEL(triangle) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      a[i][j] += 1;
}

KERNEL(strided) {
  for (int i = n; i > 0; i -= 3)
    for (int j = 1; j < m; j += 2)
      a[i / 8][j] += 1;
}

KERNEL(banded) {
  for (int i = 0; i < n; i++)
    for (int j = i; j < m && j < i + 4; j++)
      a[i][j] += 1;
}

KERNEL(border) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      if (i == 0 || j == m - 1 || i + j > 12)
        a[i][j] += 1;
}

KERNEL(chequered) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      if ((i + j) % 3 == 1)
        a[i][j] += 1;
}

KERNEL(cases) {
  for (int floor = 0; floor < n; floor++)
    for (int mod = 0; mod < m; mod++)
      switch (mod - floor) {
      case -2:
      case 1:
      case 100:
        a[floor][mod] += 1;
      }
}

KERNEL(either) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i || 2 * j < m; j++)
      a[i][j] += 1;
}

KERNEL(broken_off) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      if (i + j == 9)
        break;
      a[i][j] += 1;
    }
}

KERNEL(window) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      if (j - i >= 3 && j - i < 8)
        a[i][j] += 1;
}

#ifdef MAIN
#include <stdio.h>
#include <stdlib.h>

#define RUN(name) run(#name, name, atoi(arguments[1]), atoi(arguments[2]))

static void run(const char *name, void (*kernel)(int, int, int[64][64]), int n, int m) {
  int a[64][64] = {0}, runs = 0, elements = 0;
  kernel(n, m, a);
  for (int i = 0; i < 64; i++)
    for (int j = 0; j < 64; j++)
      runs += a[i][j], elements += a[i][j] != 0;
  printf("%s %d %d\n", name, runs, elements);
}

int main(int count, char **arguments) {
  RUN(triangle), RUN(strided), RUN(banded), RUN(border);
  RUN(chequered), RUN(cases), RUN(either), RUN(broken_off), RUN(window);
}
#endif
