// The numbers of iterations are quotients, and the extent of the last loop is a product.
struct image { unsigned char *pixels; int bytes, gain; };

void by_variable(struct image *m, int channels) {
  for (int x = 0; x < m->bytes; x += channels) m->pixels[x] = m->pixels[x] * m->gain >> 8;
}

void by_constant(struct image *m) {
  for (int x = 0; x < m->bytes; x += 3) m->pixels[x] = m->pixels[x] * m->gain >> 8;
}

void strided(struct image *m, int stride) {
  for (int x = 0; x < m->bytes; x++) m->pixels[x * stride] = m->gain;
}
