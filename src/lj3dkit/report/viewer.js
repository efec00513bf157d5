// The report's 3D view. Names reach the page only through textContent, never through Plotly, which would parse them.
"use strict";
(() => {
  const TUBE_BEADS = 8000; // more than this are drawn as lines, which stay quick to turn
  const SIDES = 6;

  const byId = (id) => document.getElementById(id);
  const unpack = (text, Type) => new Type(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  const data = JSON.parse(byId("data").textContent);
  const xyz = unpack(data.xyz, Float32Array);
  const chain = unpack(data.chain, Uint16Array);
  const start = unpack(data.start, Float64Array);
  const width = unpack(data.width, Uint32Array);
  const unmapped = unpack(data.unmapped, Uint8Array);
  for (const colouring of Object.values(data.colourings)) {
    colouring.index = unpack(colouring.index, Uint16Array);
    colouring.values &&= unpack(colouring.values, Float32Array);
  }

  const point = (bead) => [xyz[3 * bead], xyz[3 * bead + 1], xyz[3 * bead + 2]];
  const minus = (a, b) => a.map((value, axis) => value - b[axis]);
  const cross = (a, b) => [0, 1, 2].map((n) => a[(n + 1) % 3] * b[(n + 2) % 3] - a[(n + 2) % 3] * b[(n + 1) % 3]);
  const unit = (a) => (Math.hypot(...a) > 1e-9 ? a.map((value) => value / Math.hypot(...a)) : [0.6, 0.48, 0.64]);
  const short = (value) => (Number.isNaN(value) ? "no value" : String(Number(value.toPrecision(3))));

  const everyBead = [...chain.keys()];
  const bonds = everyBead.filter((bead) => chain[bead] === chain[bead + 1]);
  const bond = Float32Array.from(bonds, (b) => Math.hypot(...minus(point(b), point(b + 1)))).sort()[bonds.length >> 1] || 1;
  const view = byId("view");
  let beadOfVertex = [];

  // The smallest cube around some beads.
  function cube(beads) {
    const ends = [0, 1, 2].map((axis) => {
      const sorted = Float32Array.from(beads, (bead) => xyz[3 * bead + axis]).sort();
      return [sorted[0], sorted.at(-1)];
    });
    const half = Math.max(...ends.map(([low, high]) => high - low)) / 2 + bond;
    return { centre: ends.map(([low, high]) => (low + high) / 2), half };
  }

  // Stretches of beads that are bonded to one another.
  function runsOf(beads) {
    const runs = [];
    beads.forEach((bead, n) => {
      if (beads[n - 1] === bead - 1 && chain[bead - 1] === chain[bead]) runs.at(-1).push(bead);
      else runs.push([bead]);
    });
    return runs;
  }

  function lines(runs, colourOf) {
    beadOfVertex = runs.flatMap((run) => [...run, null]);
    const [x, y, z] = [0, 1, 2].map((axis) => beadOfVertex.map((b) => (b === null ? null : xyz[3 * b + axis])));
    const color = beadOfVertex.map((bead) => colourOf(bead ?? 0));
    return { type: "scatter3d", mode: "lines", x, y, z, line: { color, width: 4 } };
  }

  // A ring of vertices around each bead, and one closed ring beyond each end of a run.
  function tubes(runs, colourOf) {
    const mesh = { x: [], y: [], z: [], i: [], j: [], k: [] };
    const radius = 0.24 * bond;
    beadOfVertex = [];
    for (const run of runs) {
      let normal = [0.8, -0.36, -0.48];
      for (let n = -1; n <= run.length; n++) {
        const at = (index) => run[Math.min(Math.max(index, 0), run.length - 1)];
        const beyond = n < 0 ? -1 : n === run.length ? 1 : 0;
        const along = unit(minus(point(at(n - beyond + 1)), point(at(n - beyond - 1))));
        const across = unit(cross(along, normal));
        normal = cross(across, along);
        const ring = beadOfVertex.length;
        const centre = point(at(n));
        for (let side = 0; side < SIDES; side++) {
          const angle = (2 * Math.PI * side) / SIDES;
          ["x", "y", "z"].forEach((name, axis) => {
            const outward = Math.cos(angle) * normal[axis] + Math.sin(angle) * across[axis];
            mesh[name].push(centre[axis] + radius * (beyond ? beyond * along[axis] + 0.05 * outward : outward));
          });
          beadOfVertex.push(at(n));
          if (n < 0) continue;
          const [here, next] = [ring + side, ring + ((side + 1) % SIDES)];
          mesh.i.push(here - SIDES, next - SIDES);
          mesh.j.push(next - SIDES, next);
          mesh.k.push(here, here);
        }
      }
    }
    const lighting = { ambient: 0.55, diffuse: 0.7, specular: 0.15, vertexnormalsepsilon: 0, facenormalsepsilon: 0 };
    return { type: "mesh3d", ...mesh, vertexcolor: beadOfVertex.map(colourOf), lighting };
  }

  function add(parent, tag, properties, background) {
    const element = parent.appendChild(Object.assign(document.createElement(tag), properties));
    if (background) element.style.background = background;
    return element;
  }

  function drawLegend({ label, palette, values, range }, chosen) {
    const legend = byId("legend");
    const key = (text, colour) => {
      const entry = add(legend, "span", { className: "key" });
      add(entry, "span", { className: "swatch" }, colour);
      entry.append(text);
    };
    legend.replaceChildren();
    add(legend, "b", { textContent: label });
    if (!values) return data.names.forEach((name, n) => (chosen === "" || n === +chosen) && key(name, palette[n]));
    add(legend, "div", { className: "ramp" }, `linear-gradient(to right, ${palette.slice(0, -1)})`);
    const ends = add(legend, "div", { className: "ends" });
    for (const value of [range[0], (range[0] + range[1]) / 2, range[1]]) add(ends, "span", { textContent: short(value) });
    if (values.some(Number.isNaN)) key("No value", palette.at(-1));
  }

  function draw() {
    const colouring = data.colourings[byId("colouring").value];
    const [chosen, slice] = [byId("chromosome").value, byId("slice").value];
    let beads = chosen === "" ? everyBead : everyBead.filter((bead) => chain[bead] === +chosen);
    const mapped = beads.filter((bead) => !unmapped[bead]);
    byId("unmapped").disabled = mapped.length === beads.length || !mapped.length;
    if (mapped.length && !byId("unmapped").checked) beads = mapped;
    const { centre, half } = cube(beads);
    const eye = slice === "" ? [0.95, 0.95, 0.5] : [0, 1, 2].map((axis) => (axis === +slice ? 1.4 : 0));
    byId("depth").disabled = byId("thickness").disabled = slice === "";
    if (slice !== "") {
      const [plane, reach] = [centre[slice] + half * byId("depth").value, half * byId("thickness").value];
      beads = beads.filter((bead) => Math.abs(xyz[3 * bead + +slice] - plane) <= reach);
    }
    const shape = beads.length && beads.length <= TUBE_BEADS ? tubes : lines;
    const trace = shape(runsOf(beads), (bead) => colouring.palette[colouring.index[bead]]);
    const scene = {
      aspectmode: "cube",
      dragmode: "orbit",
      uirevision: `slice ${slice}`, // the camera stays where the reader left it, until another slice is chosen
      camera: { eye: { x: eye[0], y: eye[1], z: eye[2] }, up: { x: 0, y: +(slice === "2"), z: +(slice !== "2") } },
    };
    ["xaxis", "yaxis", "zaxis"].forEach((name, axis) => {
      scene[name] = { visible: false, showspikes: false, range: [centre[axis] - half, centre[axis] + half] };
    });
    drawLegend(colouring, chosen);
    const shown = `${beads.length.toLocaleString("en")} beads in view; the scene is ${short(2 * half)} across (${data.unit}).`;
    add(byId("legend"), "p", { textContent: shown });
    const layout = { scene, margin: { l: 0, r: 0, t: 0, b: 0 }, showlegend: false };
    const buttons = [["orbitRotation", "pan3d", "resetCameraLastSave3d", "toImage"]];
    const config = { responsive: true, displaylogo: false, modeBarButtons: buttons };
    return Plotly.react(view, [{ ...trace, hoverinfo: "none" }], layout, config);
  }

  function showLocus({ points }) {
    const bead = beadOfVertex[points[0].pointNumber];
    if (bead == null) return;
    const [from, to] = [start[bead], start[bead] + width[bead]].map((base) => base.toLocaleString("en"));
    const { label, values } = data.colourings[byId("colouring").value];
    byId("locus").textContent = `${data.names[chain[bead]]}:${from}-${to}` + (values ? `\n${label}: ${short(values[bead])}` : "");
  }

  for (const [name, { label }] of Object.entries(data.colourings)) byId("colouring").add(new Option(label, name));
  data.names.forEach((name, index) => byId("chromosome").add(new Option(name, index)));
  byId("colouring").value = data.first;
  byId("controls").addEventListener("change", draw);
  draw().then(() => {
    view.on("plotly_hover", showLocus);
    view.on("plotly_unhover", () => byId("locus").replaceChildren());
    view.classList.add("drawn");
  });
})();
