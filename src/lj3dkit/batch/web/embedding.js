// The cells side by side, if `batch` or `study` has put an embedding in the page.
const EMBEDDING = JSON.parse(byId("embedding").textContent);
const DISTINCT = "e6194b 3cb44b 4363d8 f58231 911eb4 22b8d8 e6c200 f032e6 9acd32 469990 9a6324 800000 808000 000075".split(" ");
const RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [240, 220, 30]];
const [MISSING, MOST_KEYS, SHADES] = ["#aaa", 40, 40];

function graded(share) {
  const place = (Math.round(share * SHADES) / SHADES) * (RAMP.length - 1);
  const step = Math.min(Math.floor(place), RAMP.length - 2);
  return `rgb(${RAMP[step].map((from, k) => Math.round(from + (place - step) * (RAMP[step + 1][k] - from)))})`;
}

// The legend's entries as [text, colour], and the colour of a value.
function coloursFor(values) {
  const kinds = [...new Set(values)].filter((value) => value !== null);
  if (kinds.length > 8 && kinds.every((value) => typeof value === "number")) {
    const [low, high] = [kinds.sort((a, b) => a - b)[0], kinds.at(-1)];
    const digits = clamp(2 + Math.ceil(Math.log10(Math.max(-low, high) / (high - low))), 3, 10);
    const keys = [0, 0.25, 0.5, 0.75, 1].map((share) => [short(low + share * (high - low), digits), graded(share)]);
    return [keys, (value) => graded((value - low) / (high - low))];
  }
  const ofVerdicts = new Map(Object.entries(DATA.verdictColours));
  const colourOf = (kind, n) => ofVerdicts.get(kind) ?? (DISTINCT[n] ? `#${DISTINCT[n]}` : `hsl(${n * 137.5} 60% 50%)`);
  const keys = new Map(kinds.sort(byName).map((kind, n) => [kind, colourOf(kind, n)]));
  return [[...keys].slice(0, MOST_KEYS), (value) => keys.get(value)];
}

function showEmbedding({ points, shares, columns, cells, links, features, first }) {
  const known = new Map(CELLS.map((cell) => [cell.cell, cell]));
  const components = shares.map((share, n) => `PC${n + 1} (${(100 * share).toFixed(1)}%)`);
  for (const [name] of columns) add(byId("colour"), "option", {}, name).selected = name === (first ?? "verdict");
  ["across", "up"].forEach((id, axis) => {
    for (const name of components) add(byId(id), "option", {}, name);
    byId(id).selectedIndex = Math.min(axis, components.length - 1);
  });
  const title = "Cells that are folded alike lie close";
  const draw = (holder, width) => {
    const [across, up] = ["across", "up"].map((id) => byId(id).selectedIndex);
    const [name, values] = columns[byId("colour").selectedIndex];
    const [keys, colourOf] = coloursFor(values);
    const dots = cells.map((cell, n) => ({
      cell: known.get(cell) ?? { cell, link: links[n], isMatch: true },
      x: points[across][n],
      y: points[up][n],
      colour: values[n] === null ? MISSING : colourOf(values[n]),
      text: `${name}: ${values[n] ?? "no value"}`,
    }));
    const [x, y] = [across, up].map((axis) => axisAround(components[axis], points[axis]));
    const legend = values.includes(null) ? [...keys, ["no value", MISSING]] : keys;
    drawScatter(holder, { title, x, y }, dots, legend, width, clamp(0.65 * width, 300, 480));
  };
  const caption =
    `The axes are principal components (PC) of the features (${features}) along the genome: the directions in which cells differ most, with their ` +
    "share of the variation. In a good embedding, cell types form groups. If colouring by contacts shows a gradient, depth shapes it instead.";
  byId("side-by-side").hidden = false;
  const redraw = addFigure(byId("embedded"), "cells", { title, caption }, draw, ["cells", "embedding"]);
  byId("axes").addEventListener("change", redraw);
  filterListeners.push(redraw);
}

if (EMBEDDING) showEmbedding(EMBEDDING);
