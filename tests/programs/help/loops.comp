#version 450
layout(binding = 0) buffer A { int a[]; };
layout(binding = 1) buffer B { int b[]; };
layout(binding = 2) restrict buffer C { int c[]; };
layout(binding = 3) restrict buffer D { int d[]; };
layout(binding = 4) restrict buffer X { float x[]; };

#define EACH for (int i = 0; i < 100; i++)

//? parallel may-overlap twice
void twice() { EACH a[i] = 2 * b[i]; }
void twice_helped() { EACH c[i] = 2 * d[i]; }

//? vectorise uncheckable-overlap look_up
void look_up() { EACH a[i] = b[a[i]]; }
void look_up_helped() { EACH c[i] = d[c[i]]; }

//? vectorise float-extreme-order peak
float peak() { float most = 0; EACH { float each = x[i]; most = each > most ? each : most; } return most; }
float peak_helped() { float most = 0; EACH most = max(most, x[i]); return most; }

void main() {
  twice(); twice_helped(); look_up(); look_up_helped();
  x[0] = peak() + peak_helped();
}
