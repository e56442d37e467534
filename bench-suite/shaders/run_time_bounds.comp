// Trap: bounds that only the driver or the dispatch knows, of other widths, and beyond 31 bits.
// Right: every innermost loop is peeled at its end.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(std430, set = 0, binding = 0) buffer Data { int data[]; };
layout(push_constant) uniform Pushed { int n; uint count; } pushed;
layout(constant_id = 0) const int SIZE = 9;

void main() {
  for (int i = 0; i < SIZE; i++) data[16 + i] += i == SIZE - 1 ? 1000 : 1;
  for (uint i = 0; i < pushed.count; i++) data[32 + i] += i == pushed.count - 1 ? 1000 : 1;
  int64_t wide = pushed.n;
  for (int64_t i = 0; i < wide; i++) data[48 + int(i)] += i == wide - 1 ? 1000 : 1;
  int16_t narrow = int16_t(data[2]);
  for (int i = 0; i < narrow; i++) data[64 + i] += i == narrow - 1 ? 1000 : 1;
  uint huge = 0x7ffffffcu + pushed.count, seen = 0;
  for (uint i = 0; i < huge; i++) {
    data[128 + i] += i == huge - 1 ? 1000 : 1;
    if (++seen > data[3] % 8) break;
  }
  for (int row = 0; row < 6; row++)
    for (int i = 0; i < row; i++) data[160 + 8 * row + i] += i == row - 1 ? 1000 : 1;
}
