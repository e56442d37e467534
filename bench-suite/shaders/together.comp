// Trap: barriers and subgroup operations need the invocations to change copies in the same iteration.
// Right: the first two loops are peeled. The third is not, since its end differs by invocation.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 4) in;
layout(std430, set = 0, binding = 0) buffer Data { int data[]; };
layout(push_constant) uniform Pushed { int n; } pushed;
shared int cells[4];

int total(int value) { return subgroupAdd(value); }

void main() {
  int me = int(gl_LocalInvocationIndex), sum = me;
  for (int i = 0; i < pushed.n; i++) {
    cells[me] = sum;
    barrier();
    sum += i == pushed.n - 1 ? 1000 : cells[(me + 1) & 3];
    barrier();
  }
  for (int i = 0; i < me + 3; i++) {
    if (i == 0) sum += 7;
    sum += total(sum);
  }
  int own = data[me];
  for (int i = 0; i < own; i++) {
    if (i == own - 1) sum += 9;
    sum += total(sum);
  }
  data[16 + me] = sum;
}
