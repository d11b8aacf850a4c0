// Lights three.js's materials with what `bake-probes` bakes. docs/probes-format.md explains the steps and their numbers.

import { Data3DTexture, Matrix4, Vector3, Vector4 } from "three";

const FORMAT_VERSION = 1;
const RECORDS_PER_SLICE = 2048;

/** Declares `vec3 probe_irradiance(vec3 world_point, vec3 world_normal)`, for a shader of your own. */
export const PROBE_GLSL = /* glsl */ `
  uniform highp sampler3D probe_pages;
  uniform highp sampler3D probe_bricks;
  uniform highp sampler3D probe_probes;
  uniform highp sampler3D probe_depths;
  // From the world to the grid, whose first node is at zero and whose finest cells are one unit wide.
  uniform mat4 probe_to_grid;
  uniform float probe_spacing;
  // For each level: its pages along each axis, and its first row in the table of pages.
  uniform vec4 probe_levels[4];
  // The sky's nine coefficients. The matrices have a column for each colour.
  uniform vec3 probe_sky_means;
  uniform mat4 probe_sky_firsts;
  uniform mat4 probe_sky_seconds;

  ivec4 probe_bytes(vec4 texel) {
    return ivec4(round(texel * 255.0));
  }

  int probe_index(ivec4 bytes) {
    return bytes.r | (bytes.g << 8) | (bytes.b << 16);
  }

  ivec3 probe_address(int record, int texel) {
    return ivec3(texel, record & 2047, record >> 11);
  }

  vec4 probe_signed(int probe, int texel) {
    return vec4(probe_bytes(texelFetch(probe_probes, probe_address(probe, texel), 0)) - ivec4(128));
  }

  // The index of a node's first probe, and its flags, which are zero if the level lacks it.
  ivec2 probe_node(int level, ivec3 at) {
    ivec4 size = ivec4(probe_levels[level]);
    if (any(lessThan(at, ivec3(0))) || any(greaterThanEqual(at / 4, size.xyz))) {
      return ivec2(0);
    }
    int brick = probe_index(probe_bytes(texelFetch(probe_pages, at / 4 + ivec3(0, size.w, 0), 0)));
    if (brick == 0) {
      return ivec2(0);
    }
    int place = (at.z & 3) * 16 + (at.y & 3) * 4 + (at.x & 3);
    ivec4 node = probe_bytes(texelFetch(probe_bricks, probe_address(brick - 1, place), 0));
    return ivec2(probe_index(node), node.a);
  }

  // The reciprocal of a depth.
  float probe_decode(float code) {
    return 0.5 * exp2((1.0 - code) * 255.0 / 36.0);
  }

  float probe_nearness(int map, int index) {
    vec4 codes = texelFetch(probe_depths, probe_address(map, index >> 2), 0);
    return probe_decode(dot(codes, vec4(equal(ivec4(index & 3), ivec4(0, 1, 2, 3)))));
  }

  float probe_visibility(int map, vec3 offset, float cell_m) {
    vec3 size = abs(offset);
    int axis = size.x >= size.y && size.x >= size.z ? 0 : (size.y >= size.z ? 1 : 2);
    vec3 turned = axis == 0 ? offset : (axis == 1 ? offset.yzx : offset.zxy);
    vec2 on_face = (turned.yz / max(abs(turned.x), 1e-9) + 1.0) * 2.0;
    ivec2 corner = min(ivec2(on_face), ivec2(3));
    vec2 within = on_face - vec2(corner);
    int first = ((2 * axis + (turned.x > 0.0 ? 1 : 0)) * 5 + corner.y) * 5 + corner.x;
    float upper = mix(probe_nearness(map, first), probe_nearness(map, first + 1), within.x);
    float lower = mix(probe_nearness(map, first + 5), probe_nearness(map, first + 6), within.x);
    float nearness = mix(upper, lower, within.y);

    float by_planes = 0.0;
    for (int index = 38; index < 44; index++) {
      vec4 plane = texelFetch(probe_depths, probe_address(map, index), 0);
      float toward = dot(plane.xyz * 255.0 - 128.0, offset) / 127.0 * probe_decode(plane.w);
      by_planes = max(by_planes, plane.w == 0.0 ? 1e9 : toward);
    }
    float share = min(abs(turned.x) * nearness, by_planes);
    float excess = min((1.0 - 1.0 / max(share, 1.0)) * length(offset) * cell_m, 1.0) / 0.05;
    return mix(1.0, 0.02, smoothstep(0.7, 1.0, share)) * pow(1.0 + excess * excess, -8.0);
  }

  float probe_quadratic(vec4 first, vec4 second, vec3 d) {
    vec4 basis = vec4(1.7320508 * d.z * d.yx, 1.5 * d.z * d.z - 0.5, 0.8660254 * (d.x * d.x - d.y * d.y));
    return first.w * 1.7320508 * d.x * d.y + dot(second, basis);
  }

  // One colour's irradiance, from its mean and its eight further coefficients.
  // A beam gets its true cosine, so it cannot ring.
  float probe_evaluate(float mean, vec4 first, vec4 second, vec3 normal) {
    float sum = 0.25 * mean + 0.5 * dot(first.xyz, normal) + 0.3125 * probe_quadratic(first, second, normal);
    float linear = length(first.xyz);
    if (linear > 0.0) {
      float falloff = clamp(probe_quadratic(first, second, first.xyz / linear) / linear, 0.0, 1.0);
      float cosine = dot(first.xyz, normal) / linear;
      float series = 0.09375 + 0.5 * cosine + 0.46875 * cosine * cosine;
      sum += linear * falloff * falloff * falloff * falloff * (max(cosine, 0.0) - series);
    }
    return 12.566371 * max(sum, 0.0);
  }

  // The irradiance at a point of the world, on a surface with this normal.
  vec3 probe_irradiance(vec3 world_point, vec3 world_normal) {
    vec3 point = clamp((probe_to_grid * vec4(world_point, 1.0)).xyz, vec3(-32.0), vec3(1e5));
    // A column for each colour.
    mat4 firsts = mat4(0.0);
    mat4 seconds = mat4(0.0);
    vec3 means = vec3(0.0);
    float remaining = 1.0;
    for (int level = 0; level < 4 && remaining > 0.0; level++) {
      vec3 in_cells = point / float(1 << level);
      vec3 within = fract(in_cells);
      ivec3 cell = ivec3(floor(in_cells));
      mat4 first_sums = mat4(0.0);
      mat4 second_sums = mat4(0.0);
      vec3 mean_sums = vec3(0.0);
      float total = 0.0;
      float lacking = 0.0;
      for (int corner = 0; corner < 8; corner++) {
        ivec3 side = ivec3(corner & 1, (corner >> 1) & 1, corner >> 2);
        vec3 shares = mix(1.0 - within, within, vec3(side));
        float trilinear = shares.x * shares.y * shares.z;
        ivec2 node = probe_node(level, cell + side);
        lacking += node.y < 128 ? trilinear : 0.0;
        int own = (node.y >> 6) & 1;
        int count = own + (corner == 0 ? node.y & 7 : 0);
        for (int index = 0; index < count; index++) {
          int probe = node.x + index;
          vec3 offset = within - vec3(side) - probe_signed(probe, 7).xyz / 120.0;
          float weight = index < own ? max(trilinear, 1e-4) : 1e-4 / (1.0 + 16.0 * dot(offset, offset));
          int map = probe_index(probe_bytes(texelFetch(probe_probes, probe_address(probe, 8), 0)));
          if (map > 0) {
            weight *= probe_visibility(map - 1, offset, probe_spacing * float(1 << level));
          }
          vec4 rgbe = probe_signed(probe, 0) + 128.0;
          vec3 mean = rgbe.rgb * exp2(rgbe.a - 136.0) * weight;
          for (int colour = 0; colour < 3; colour++) {
            first_sums[colour] += probe_signed(probe, 1 + 2 * colour) * (mean[colour] / 127.0);
            second_sums[colour] += probe_signed(probe, 2 + 2 * colour) * (mean[colour] / 127.0);
          }
          mean_sums += mean;
          total += weight;
        }
      }
      if (total > 0.0) {
        float share = remaining / (total + lacking);
        firsts += first_sums * share;
        seconds += second_sums * share;
        means += mean_sums * share;
        remaining = lacking * share;
      }
    }

    vec3 normal = normalize((probe_to_grid * vec4(world_normal, 0.0)).xyz);
    firsts += probe_sky_firsts * remaining;
    seconds += probe_sky_seconds * remaining;
    means += probe_sky_means * remaining;
    vec3 irradiance = vec3(0.0);
    for (int colour = 0; colour < 3; colour++) {
      irradiance[colour] = probe_evaluate(means[colour], firsts[colour], seconds[colour], normal);
    }
    return irradiance;
  }`;

/**
 * @typedef {object} Probes
 * @property {any} header As the file has it, with the places for reflection probes.
 * @property {Record<string, import("three").IUniform>} uniforms All that `PROBE_GLSL` reads.
 */

/**
 * @param {ArrayBuffer} file
 * @param {Matrix4} [placement] Where the level has been put in the world.
 * @returns {Promise<Probes>}
 */
export async function parseProbes(file, placement = new Matrix4()) {
  if (new TextDecoder().decode(file.slice(0, 8)) !== "BKPROBES") throw new Error("This is not a file of probes.");
  const version = new DataView(file).getUint32(8, true);
  if (version !== FORMAT_VERSION) throw new Error(`These probes have format version ${version}, not ${FORMAT_VERSION}.`);
  const stream = new Blob([file.slice(16)]).stream().pipeThrough(new DecompressionStream("deflate"));
  const body = await new Response(stream).arrayBuffer();
  let offset = 4 + new DataView(body).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(body.slice(4, offset)));

  const takeTexture = (/** @type {number} */ width, /** @type {number} */ height, /** @type {number} */ depth) => {
    const bytes = new Uint8Array(body, offset, 4 * width * height * depth);
    offset += bytes.length;
    return { value: Object.assign(new Data3DTexture(bytes, width, height, depth), { needsUpdate: true }) };
  };
  const takeRecords = (/** @type {number} */ texels, /** @type {number} */ count) =>
    takeTexture(texels, Math.min(count || 1, RECORDS_PER_SLICE), Math.ceil((count || 1) / RECORDS_PER_SLICE));
  let rows = 0;
  const levels = header.pages.map((/** @type {number[]} */ [x, y, z]) => new Vector4(x, y, z, (rows += y) - y));
  const toWorld = new Matrix4().makeScale(header.spacing_m, header.spacing_m, header.spacing_m);
  toWorld.setPosition(new Vector3(...header.origin)).premultiply(placement);
  const skyColumns = (/** @type {number} */ first) =>
    new Matrix4().fromArray([0, 1, 2, 3].flatMap((colour) => [0, 1, 2, 3].map((at) => header.sky[first + at][colour] ?? 0)));

  const uniforms = {
    probe_pages: takeTexture(levels[0].x, rows, levels[0].z),
    probe_bricks: takeRecords(64, header.bricks),
    probe_probes: takeRecords(9, header.probes),
    probe_depths: takeRecords(44, header.depth_maps),
    probe_to_grid: { value: toWorld.invert() },
    probe_spacing: { value: header.spacing_m },
    probe_levels: { value: levels },
    probe_sky_means: { value: new Vector3(...header.sky[0]) },
    probe_sky_firsts: { value: skyColumns(1) },
    probe_sky_seconds: { value: skyColumns(5) },
  };
  return { header, uniforms };
}

/**
 * Adds the probes' light to a standard, physical, Lambert or Phong material. It takes the place of an ambient light.
 * @param {import("three").Material} material
 * @param {Probes} probes
 */
export function useProbes(material, probes) {
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, probes.uniforms);
    shader.fragmentShader = shader.fragmentShader.replace("void main() {", `${PROBE_GLSL}\nvoid main() {`).replace(
      "#include <lights_fragment_maps>",
      /* glsl */ `#include <lights_fragment_maps>
      mat3 viewToWorld = transpose(mat3(viewMatrix));
      irradiance += probe_irradiance(viewToWorld * (geometryPosition - viewMatrix[3].xyz), viewToWorld * geometryNormal);`,
    );
  };
  material.needsUpdate = true;
}
