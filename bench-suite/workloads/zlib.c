/* Compresses the start of a file with each kind of matcher, and expands it again in small pieces. */
#include <stdio.h>
#include <string.h>
#include "zlib.h"

enum { SIZE = 4 << 20, PIECE = 16 << 10 };
static unsigned char text[SIZE], packed[2 * SIZE], unpacked[SIZE + PIECE];

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file) return 2;
  unsigned size = fread(text, 1, SIZE, file);
  int modes[][2] = {{0, Z_DEFAULT_STRATEGY}, {1, Z_DEFAULT_STRATEGY}, {6, Z_DEFAULT_STRATEGY},
                    {9, Z_FILTERED}, {6, Z_HUFFMAN_ONLY}, {6, Z_RLE}, {6, Z_FIXED}};
  for (unsigned i = 0; i < sizeof modes / sizeof *modes; i++) {
    int window = i % 2 ? 15 : 31; /* zlib and gzip in turn, for both checksums */
    z_stream out = {.next_in = text, .avail_in = size, .next_out = packed, .avail_out = sizeof packed};
    if (deflateInit2(&out, modes[i][0], Z_DEFLATED, window, 8, modes[i][1])) return 1;
    if (deflate(&out, Z_FINISH) != Z_STREAM_END || deflateEnd(&out)) return 1;
    fwrite(packed, 1, out.total_out, stdout);

    z_stream in = {.next_in = packed, .avail_in = out.total_out, .next_out = unpacked};
    int status = inflateInit2(&in, window);
    while (status == Z_OK) {
      in.avail_out = PIECE;
      status = inflate(&in, Z_NO_FLUSH);
    }
    if (status != Z_STREAM_END || inflateEnd(&in) || memcmp(text, unpacked, size)) return 1;
  }
}
