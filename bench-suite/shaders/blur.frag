// Trap: sampling needs derivatives, and a discard leaves the loop by no merge block.
// Right: the loop is peeled at both ends, and keeps its control and its precision.
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(set = 0, binding = 0) uniform sampler2D image;
layout(set = 0, binding = 1) uniform Blur { int taps; } blur;
layout(location = 0) in vec2 at;
layout(location = 0) out mediump vec4 colour;

void main() {
  mediump vec4 sum = vec4(0);
  [[dont_unroll]] for (int i = 0; i < blur.taps; i++) {
    mediump vec4 texel = texture(image, at + i * dFdx(at));
    if (texel.a < 0.1) discard;
    if (i == 0 || i == blur.taps - 1) texel *= 0.5;
    sum += texel;
  }
  colour = sum;
}
