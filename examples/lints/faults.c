#include <string.h>

void shout(char *text) {
  for (size_t i = 0; i < strlen(text); i++)
    text[i] &= ~32;
}

int steps(double width) {
  int count = 0;
  for (double x = 0; x != width; x += 0.1)
    count++;
  return count;
}

float column_sum(float (*rows)[1024], int count, int step) {
  float sum = 0;
  for (long i = 0; i < count; i++)
    sum += rows[i * step][0];
  return sum;
}
