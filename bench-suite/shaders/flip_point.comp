// Trap: a flip that lies before the first iteration, past the last or between two steps, and a break
// ahead of it.
// Right: each loop takes its branch in just the iterations before its edge.
#version 450
layout(local_size_x = 1) in;
layout(std430, set = 0, binding = 0) buffer Data { int data[]; };
layout(constant_id = 0) const int inside = 5;
layout(constant_id = 1) const int before = -3;
layout(constant_id = 2) const int past = 40;

void main() {
  for (int i = 0; i < 12; i++) data[i] += i < inside ? 100 : 7;
  for (int i = 0; i < 12; i++) if (i < before) data[16 + i] += 200; else data[16 + i] -= 1;
  for (int i = 0; i < 12; i++) if (i >= past) data[32 + i] += 300; else data[32 + i] -= 2;
  for (int i = 0; i < 12; i += 2) if (i < inside) data[48 + i] += 400;
  data[200] = 2;
  for (int i = 0; i < 12; i++) {
    if (i < inside) data[64 + i] += 500;
    if (i == data[200]) break;
  }
}
