// Two passes draw the tubes. The first finds the nearest surface at each pixel, and the second lights it.
// A pixel of the first holds (1 + bead | layer << 28, depth << 16 | the normal's y << 8 | its x); 0 is the background.
const TABLE_WIDTH = 2048; // of the textures that serve as arrays
const SHADER_HEAD = `#version 300 es
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp usampler2D;
uniform vec2 size; // lengths are in pixels
uniform float depth; // from the middle of the scene to its front
vec4 entry(sampler2D table, int index) { return texelFetch(table, ivec2(index % ${TABLE_WIDTH}, index / ${TABLE_WIDTH}), 0); }
`;

// A rectangle around each piece of tube. A piece is two entries of (x, y, z, bead).
const PIECE_VERTICES = `${SHADER_HEAD}
uniform sampler2D pieces;
uniform mat3 turn;
uniform vec3 shift;
uniform float radius;
flat out vec4 from, to;
const vec2 CORNERS[6] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1));
void main() {
  from = entry(pieces, gl_VertexID / 6 * 2);
  to = entry(pieces, gl_VertexID / 6 * 2 + 1);
  from.xyz = turn * from.xyz + shift;
  to.xyz = turn * to.xyz + shift;
  vec2 span = to.xy - from.xy, corner = CORNERS[gl_VertexID % 6];
  vec2 along = length(span) > 1e-3 ? normalize(span) : vec2(1, 0);
  vec2 pixel = (corner.x < 0. ? from.xy : to.xy) + radius * (corner.x * along + corner.y * vec2(-along.y, along.x));
  gl_Position = vec4(2. * pixel / size - 1., 0, 1);
}`;

// A piece is a ball swept along a line. Of its positions, one stands highest over the pixel.
const PIECE_PIXELS = `${SHADER_HEAD}
uniform float radius;
uniform uint layer;
flat in vec4 from, to;
out uvec2 surface;
void main() {
  vec3 span = to.xyz - from.xyz;
  vec2 offset = gl_FragCoord.xy - from.xy;
  float seen = max(length(span.xy), 1e-3), along = dot(offset, span.xy) / seen;
  float chord = sqrt(max(radius * radius - dot(offset, offset) + along * along, 0.));
  float share = clamp((along + chord * span.z / max(length(span), 1e-3)) / seen, 0., 1.);
  vec2 normal = (offset - share * span.xy) / radius;
  if (dot(normal, normal) > 1.) discard;
  float z = from.z + share * span.z + radius * sqrt(1. - dot(normal, normal));
  float nearness = clamp(0.5 + 0.5 * z / depth, 0., 1.);
  gl_FragDepth = 1. - (float(layer) + 0.01 + 0.98 * nearness) / 3.; // each layer lies before all of the last
  uvec2 slope = uvec2(normal * 127. + 128.);
  surface = uvec2(uint(share < 0.5 ? from.w : to.w) + 1u | layer << 28, uint(nearness * 65535.) << 16 | slope.y << 8 | slope.x);
}`;

const SCREEN_VERTICES = `#version 300 es
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }`;

// What lies behind its surroundings is darker, and what lies far back is hazy: that lets the eye untangle the chains.
const LIT_PIXELS = `${SHADER_HEAD}
uniform usampler2D surfaces;
uniform sampler2D colours; // for each bead; alpha is how much of it shows against white
uniform float surroundings;
out vec4 pixel;
const int SAMPLES = 16;
const vec3 LIGHT = vec3(-0.35, 0.5, 0.79);
void main() {
  uvec2 own = texelFetch(surfaces, ivec2(gl_FragCoord.xy), 0).xy;
  pixel = vec4(1);
  if (own.x == 0u) return;
  uint layer = own.x >> 28;
  vec2 slope = (vec2(own.y & 255u, own.y >> 8 & 255u) - 127.5) / 127.;
  vec3 normal = vec3(slope, sqrt(max(1. - dot(slope, slope), 0.)));
  float nearness = float(own.y >> 16) / 65535., buried = 0.;
  float twist = 6.283 * fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))); // even noise, in place of rings
  vec2 way = vec2(cos(twist), sin(twist));
  for (int n = 0; n < SAMPLES; n++) {
    float reach = surroundings * (float(n) + 0.5) / float(SAMPLES);
    way = mat2(-0.7374, 0.6755, -0.6755, -0.7374) * way; // the golden angle
    uvec2 other = texelFetch(surfaces, ivec2(clamp(gl_FragCoord.xy + reach * way, vec2(0), size - 1.)), 0).xy;
    float rise = (float(other.y >> 16) / 65535. - nearness) * 2. * depth;
    if (other.x != 0u && other.x >> 28 == layer) buried += clamp(rise / (reach + 0.3 * surroundings), 0., 1.) / float(SAMPLES);
  }
  vec4 colour = entry(colours, int(own.x & 0xfffffffu) - 1);
  float lit = max(dot(normal, LIGHT), 0.), rim = smoothstep(0.1, 0.55, normal.z);
  vec3 shaded = colour.rgb * (0.58 + 0.5 * lit) * (0.68 + 0.32 * rim) * (1. - 0.72 * buried * buried - 0.1 * buried);
  shaded += 0.22 * pow(lit, 24.) * (1. - buried);
  float haze = 0.42 * smoothstep(0.55, 0.05, nearness) * (1. - buried);
  pixel.rgb = mix(vec3(1), min(shaded, 1.), colour.a * (1. - haze));
}`;
