// Draws pieces of tube with WebGL 2, and tells which bead a pixel shows.
class Tubes {
  constructor(gl) {
    this.gl = gl;
    this.finding = this.#program(PIECE_VERTICES, PIECE_PIXELS);
    this.lighting = this.#program(SCREEN_VERTICES, LIT_PIXELS);
    this.units = { pieces: 0, colours: 1, surfaces: 2 };
    const textures = Object.values(this.units).map((unit) => this.#texture(unit));
    this.surfaces = textures[this.units.surfaces];
    [this.frame, this.depths] = [gl.createFramebuffer(), gl.createRenderbuffer()];
    this.largest = Math.min(4096, gl.getParameter(gl.MAX_RENDERBUFFER_SIZE), gl.getParameter(gl.MAX_TEXTURE_SIZE));
  }

  // Three layers, from the back to the front, with eight numbers for each piece.
  setPieces(layers) {
    const { gl } = this;
    this.counts = layers.map((layer) => layer.length / 8);
    this.#setTable("pieces", Float32Array, gl.RGBA32F, gl.FLOAT, layers);
  }

  setColours(rgba) {
    this.#setTable("colours", Uint8Array, this.gl.RGBA8, this.gl.UNSIGNED_BYTE, [rgba]);
  }

  // `ball` holds all the pieces; it and `radii`, one for each layer, are in the model's unit.
  draw(camera, density, ball, radii) {
    const { gl } = this;
    density = Math.min(density, this.largest / Math.max(...camera.size));
    const [size, scale] = [camera.size.map((side) => Math.max(1, Math.round(side * density))), camera.scale * density];
    this.#resize(...size);
    const shared = { size, depth: scale * (ball.radius + Math.max(...radii)) };
    const turn = [0, 1, 2].flatMap((column) => camera.axes.map((axis) => scale * axis[column]));
    const shift = camera.axes.map((axis, n) => (size[n] ?? 0) / 2 - scale * dot(axis, n < 2 ? camera.centre : ball.centre));

    gl.bindFramebuffer(gl.FRAMEBUFFER, this.frame);
    gl.enable(gl.DEPTH_TEST);
    gl.clearBufferuiv(gl.COLOR, 0, [0, 0, 0, 0]);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    let drawn = 0;
    this.counts.forEach((count, layer) => {
      this.#use(this.finding, { ...shared, turn, shift, layer, radius: scale * radii[layer] });
      gl.drawArrays(gl.TRIANGLES, 6 * drawn, 6 * count);
      drawn += count;
    });

    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.disable(gl.DEPTH_TEST);
    this.#use(this.lighting, { ...shared, surroundings: scale * Math.max(5 * radii[1], 0.07 * ball.radius) });
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    this.density = density;
  }

  // The bead nearest to a place of the last drawing, within `slack` CSS pixels. The back layer cannot be picked.
  beadAt([x, y], slack) {
    const { gl, density } = this;
    const reach = Math.ceil(slack * density);
    const [side, found] = [2 * reach + 1, new Uint32Array(4 * (2 * reach + 1) ** 2)];
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.frame);
    const corner = [Math.floor(x * density) - reach, gl.canvas.height - 1 - Math.floor(y * density) - reach];
    gl.readPixels(...corner, side, side, gl.RGBA_INTEGER, gl.UNSIGNED_INT, found);
    let [bead, least] = [null, Infinity];
    for (let at = 0; at < side * side; at++) {
      const away = Math.hypot((at % side) - reach, Math.floor(at / side) - reach);
      if (found[4 * at] >>> 28 && away < least) [bead, least] = [(found[4 * at] & 0xfffffff) - 1, away];
    }
    return bead;
  }

  #program(vertices, pixels) {
    const { gl } = this;
    const program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, vertices], [gl.FRAGMENT_SHADER, pixels]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
      throw new Error(gl.getAttachedShaders(program).map((shader) => gl.getShaderInfoLog(shader)).join("") + gl.getProgramInfoLog(program));
    }
    const count = gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS);
    const uniforms = Array.from({ length: count }, (_, index) => gl.getActiveUniform(program, index));
    return { program, uniforms: uniforms.map(({ name, type }) => ({ name, type, place: gl.getUniformLocation(program, name) })) };
  }

  #use({ program, uniforms }, values) {
    const { gl } = this;
    const setters = { [gl.FLOAT]: "uniform1f", [gl.FLOAT_VEC2]: "uniform2fv", [gl.FLOAT_VEC3]: "uniform3fv", [gl.UNSIGNED_INT]: "uniform1ui" };
    gl.useProgram(program);
    for (const { name, type, place } of uniforms) {
      if (name in this.units) gl.uniform1i(place, this.units[name]);
      else if (type === gl.FLOAT_MAT3) gl.uniformMatrix3fv(place, false, values[name]);
      else gl[setters[type]](place, values[name]);
    }
  }

  #texture(unit) {
    const { gl } = this;
    const texture = gl.createTexture();
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, texture);
    for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
    return texture;
  }

  #setTable(name, Numbers, format, type, parts) {
    const { gl } = this;
    const rows = 1 + Math.floor(parts.reduce((sum, part) => sum + part.length, 0) / 4 / TABLE_WIDTH);
    const table = new Numbers(4 * TABLE_WIDTH * rows);
    parts.reduce((filled, part) => (table.set(part, filled), filled + part.length), 0);
    gl.activeTexture(gl.TEXTURE0 + this.units[name]);
    gl.texImage2D(gl.TEXTURE_2D, 0, format, TABLE_WIDTH, rows, 0, gl.RGBA, type, table);
  }

  #resize(width, height) {
    const { gl } = this;
    if (this.density && gl.canvas.width === width && gl.canvas.height === height) return;
    Object.assign(gl.canvas, { width, height });
    gl.viewport(0, 0, width, height);
    gl.activeTexture(gl.TEXTURE0 + this.units.surfaces);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RG32UI, width, height, 0, gl.RG_INTEGER, gl.UNSIGNED_INT, null);
    gl.bindRenderbuffer(gl.RENDERBUFFER, this.depths);
    gl.renderbufferStorage(gl.RENDERBUFFER, gl.DEPTH_COMPONENT24, width, height);
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.frame);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, this.surfaces, 0);
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.RENDERBUFFER, this.depths);
  }
}
