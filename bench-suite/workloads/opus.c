/* Encodes and decodes a synthetic voice over a chord in the SILK, hybrid and CELT modes, losing some
   packets. Prints every packet and sample. */
#include <math.h>
#include <stdio.h>
#include "opus.h"

enum { RATE = 48000, FRAME = 960, FRAMES = 600 };
static opus_int16 sound[FRAMES * FRAME * 2];

static void synthesise(void) {
  unsigned noise = 1;
  double phase = 0;
  for (int i = 0; i < FRAMES * FRAME; i++) {
    double t = (double)i / RATE, syllable = sin(11 * t);
    noise = noise * 1664525u + 1013904223u;
    phase = fmod(phase + (140 + 40 * sin(3 * t)) / RATE, 1);
    double voice = syllable > 0 ? syllable * (phase - 0.5) : syllable * (int)noise / 2e10;
    sound[2 * i] = 20000 * voice + 1500 * sin(2764 * t);
    sound[2 * i + 1] = 12000 * voice + 2500 * sin(4142 * t);
  }
}

int main(void) {
  synthesise();
  int modes[][3] = {{OPUS_APPLICATION_VOIP, 12000, 1}, {OPUS_APPLICATION_VOIP, 32000, 2},
                    {OPUS_APPLICATION_AUDIO, 64000, 2}, {OPUS_APPLICATION_AUDIO, 160000, 2}};
  for (unsigned i = 0; i < sizeof modes / sizeof *modes; i++) {
    OpusEncoder *encoder = opus_encoder_create(RATE, 2, modes[i][0], NULL);
    OpusDecoder *decoder = opus_decoder_create(RATE, 2, NULL);
    if (!encoder || !decoder) return 1;
    opus_encoder_ctl(encoder, OPUS_SET_BITRATE(modes[i][1]));
    opus_encoder_ctl(encoder, OPUS_SET_FORCE_CHANNELS(modes[i][2]));
    for (int frame = 0; frame < FRAMES; frame++) {
      unsigned char packet[1500];
      opus_int16 decoded[FRAME * 2];
      int size = opus_encode(encoder, sound + frame * FRAME * 2, FRAME, packet, sizeof packet);
      int lost = frame % 37 == 36;
      if (size < 0 || opus_decode(decoder, lost ? NULL : packet, size, decoded, FRAME, 0) != FRAME) return 1;
      fwrite(packet, 1, size, stdout);
      fwrite(decoded, 1, sizeof decoded, stdout);
    }
    opus_encoder_destroy(encoder);
    opus_decoder_destroy(decoder);
  }
}
