/* Finds onsets, pitch, beats, notes and MFCCs in a recording, with the default methods and sizes of the
   library's five tools for them. Prints every result. */
#include <stdio.h>
#include "aubio.h"

enum { RATE = 48000, HOP = 256, FILTERS = 40, COEFFICIENTS = 13 };

static void print(const fvec_t *result) { fwrite(result->data, sizeof *result->data, result->length, stdout); }

int main(int argc, char **argv) {
  FILE *recording = argc == 2 ? fopen(argv[1], "rb") : NULL;
  aubio_onset_t *onset = new_aubio_onset("default", 512, HOP, RATE);
  aubio_pitch_t *pitch = new_aubio_pitch("default", 2048, HOP, RATE);
  aubio_tempo_t *tempo = new_aubio_tempo("default", 1024, 2 * HOP, RATE);
  aubio_notes_t *notes = new_aubio_notes("default", 512, HOP, RATE);
  aubio_pvoc_t *vocoder = new_aubio_pvoc(512, HOP);
  aubio_mfcc_t *mfcc = new_aubio_mfcc(512, FILTERS, COEFFICIENTS, RATE);
  if (!recording || !onset || !pitch || !tempo || !notes || !vocoder || !mfcc) return 1;
  fvec_t *block = new_fvec(2 * HOP), *value = new_fvec(1), *beat = new_fvec(2), *note = new_fvec(3);
  fvec_t *cepstrum = new_fvec(COEFFICIENTS);
  cvec_t *spectrum = new_cvec(512);
  for (short samples[2 * HOP]; fread(samples, sizeof samples, 1, recording);) {
    for (int i = 0; i < 2 * HOP; i++) block->data[i] = samples[i] / 32768.f;
    aubio_tempo_do(tempo, block, beat), print(beat);
    for (int half = 0; half < 2; half++) {
      fvec_t hop = {HOP, block->data + half * HOP};
      aubio_onset_do(onset, &hop, value), print(value);
      aubio_pitch_do(pitch, &hop, value), print(value);
      aubio_notes_do(notes, &hop, note), print(note);
      aubio_pvoc_do(vocoder, &hop, spectrum);
      aubio_mfcc_do(mfcc, spectrum, cepstrum), print(cepstrum);
    }
  }
}
