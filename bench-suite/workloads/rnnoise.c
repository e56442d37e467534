/* Takes the noise out of a recording, as the library's own demo does. Prints the samples and the odds of speech. */
#include <stdio.h>
#include "rnnoise.h"

enum { FRAME = 480 };

int main(int argc, char **argv) {
  FILE *recording = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!recording) return 1;
  DenoiseState *state = rnnoise_create(NULL);
  for (short samples[FRAME]; fread(samples, sizeof samples, 1, recording);) {
    float frame[FRAME];
    for (int i = 0; i < FRAME; i++) frame[i] = samples[i];
    float speech = rnnoise_process_frame(state, frame, frame);
    fwrite(frame, sizeof frame, 1, stdout);
    fwrite(&speech, sizeof speech, 1, stdout);
  }
  rnnoise_destroy(state);
}
