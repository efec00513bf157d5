// Draws the charts of chart.py as SVG.
const MOST_NUMBERED = 8; // rows of a table
const DASHES = { dashes: "6 4", dotted: "1.5 3" };

// Round numbers along an axis, with their labels.
function ticksOf({ low, high, is_log, ticks, gap }, most) {
  if (ticks) return ticks;
  const values = [];
  if (is_log) {
    const factors = Math.log10(high / low) * 3 <= most ? [1, 2, 5] : [1];
    for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
      values.push(...factors.map((factor) => factor * 10 ** power));
    }
  } else {
    const step = roundBelow((2 * (high - low)) / most);
    for (let count = Math.ceil(low / step); count * step <= high; count++) values.push(count * step);
  }
  const written = (value) => (Math.abs(value) < 1e9 ? short(value, 10) : (+value.toPrecision(10)).toExponential());
  return values.filter((value) => low <= value && value <= (gap ?? high)).map((value) => [value, written(value)]);
}

// From an axis's values to pixels between `from` and `to`.
function scaleOf({ low, high, is_log }, from, to) {
  const warp = is_log ? Math.log : Number;
  return (value) => +(from + ((to - from) * (warp(value) - warp(low))) / (warp(high) - warp(low))).toFixed(2);
}

// An empty chart with its axes. Returns the SVG, its inner box, and a scale for each axis.
function addAxes(parent, chart, width, height, { above = 8, beside = 12, isSquare = false } = {}) {
  const frame = { viewBox: `0 0 ${width} ${height}`, width, height, role: "img", "aria-label": chart.title };
  const svg = add(parent, "svg", { ...frame, "font-family": FONT, "font-size": 12, fill: INK });
  const [leftTicks, rightTicks] = [chart.y, chart.right].map((axis) => (axis ? ticksOf(axis, 6) : []));
  const roomFor = (ticks) => 30 + Math.max(0, ...ticks.map(([, text]) => textWidth(text)));
  const box = { left: roomFor(leftTicks), right: width - (chart.right ? roomFor(rightTicks) : beside), top: above };
  box.bottom = height - 42;
  if (isSquare) box.right = Math.min(box.right, box.left + box.bottom - box.top);
  const [x, y] = [scaleOf(chart.x, box.left, box.right), scaleOf(chart.y, box.bottom, box.top)];
  const right = chart.right && scaleOf(chart.right, box.bottom, box.top);

  const across = ticksOf(chart.x, (box.right - box.left) / 60);
  const isCrowded = across.length > 12; // then the labels are smaller, and may take a second row
  const taken = isCrowded ? [-Infinity, -Infinity] : [-Infinity];
  for (const [value, text] of across) {
    const half = textWidth(text, `${isCrowded ? 10 : 12}px ${FONT}`) / 2;
    const row = taken.findIndex((end) => x(value) - half > end);
    if (row < 0) continue;
    taken[row] = x(value) + half + (isCrowded ? 3 : 8);
    const look = { class: "x-tick", "text-anchor": "middle", "font-size": isCrowded ? 10 : 12 };
    add(svg, "path", { d: `M${x(value)} ${box.bottom}v4`, stroke: FAINT });
    add(svg, "text", { x: x(value), y: box.bottom + (isCrowded ? 14 + 9 * row : 17), ...look }, text);
  }
  for (const [value, text] of leftTicks) {
    if (!isSquare) add(svg, "path", { d: `M${box.left} ${y(value)}H${box.right}`, stroke: "#eef0f2" });
    add(svg, "text", { class: "y-tick", x: box.left - 6, y: y(value), dy: 4, "text-anchor": "end" }, text);
  }
  for (const [value, text] of rightTicks) add(svg, "text", { class: "right-tick", x: box.right + 6, y: right(value), dy: 4 }, text);
  add(svg, "path", { d: `M${box.left} ${box.top}V${box.bottom}H${box.right}`, stroke: FAINT, fill: "none" });
  if (chart.y.gap != null) {
    add(svg, "path", { d: `M${box.left} ${y(chart.y.gap) - 2}v4`, stroke: "white", "stroke-width": 3 });
    add(svg, "path", { d: `M${box.left - 5} ${y(chart.y.gap)}l10 -4m0 4l-10 4`, stroke: FAINT });
  }
  add(svg, "text", { x: (box.left + box.right) / 2, y: height - 7, "text-anchor": "middle" }, chart.x.label);
  addUpright(svg, 12, box, chart.y.label);
  if (chart.right) addUpright(svg, width - 5, box, chart.right.label);
  return { svg, box, x, y, right };
}

function addUpright(svg, x, box, text) {
  add(svg, "text", { transform: `translate(${x} ${(box.top + box.bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, text);
}

function addSeries(parent, { kind, label, colour, x: xs, y: ys }, x, y) {
  const group = add(parent, "g", { class: kind, "data-label": label });
  if (kind === "ranges") {
    const thickness = xs.length > 1 ? clamp(0.6 * (x(1) - x(0)), 0.5, 10) : 6;
    ys.forEach(([low, high], n) => {
      add(group, "path", { d: `M${x(xs[n])} ${y(low)}V${y(high)}`, stroke: colour[n], "stroke-width": thickness });
    });
  } else if (kind === "stairs") {
    const steps = ys.map((value, n) => `V${y(value)}H${x(xs[n + 1])}`).join("");
    add(group, "path", { d: `M${x(xs[0])} ${y(0)}${steps}V${y(0)}`, stroke: colour, "stroke-width": 1.5, fill: colour, "fill-opacity": 0.1 });
  } else if (kind === "dots" || kind === "rings") {
    const look = kind === "dots" ? { r: 2.2, fill: colour } : { r: 2.6, fill: "white", stroke: colour };
    ys.forEach((value, n) => value !== null && add(group, "circle", { cx: x(xs[n]), cy: y(value), ...look }));
  } else {
    const moves = ys.map((value, n) => (value === null ? "" : `${ys[n - 1] == null ? "M" : "L"}${x(xs[n])} ${y(value)}`));
    add(group, "path", { d: moves.join(""), stroke: colour, fill: "none", "stroke-width": 1.5, "stroke-dasharray": DASHES[kind] });
  }
}

function addCells({ svg, box, x, y }, { values, label, colours, high }) {
  const side = { width: x(1) - x(0), height: y(1) - y(0) };
  values.forEach((row, down) => {
    row.forEach((value, across) => {
      const fill = down === across ? "#f0f2f4" : colours[Math.round(Math.min(value / high, 1) * (colours.length - 1))];
      const cell = add(svg, "rect", { class: "cell", x: x(across + 0.5), y: y(down + 0.5), ...side, fill, stroke: "white" });
      add(cell, "title", {}, `Models ${down + 1} and ${across + 1}: ${value.toFixed(3)}`);
      if (values.length > MOST_NUMBERED || down === across) return;
      const look = { "text-anchor": "middle", fill: value > 0.6 * high ? "white" : INK, "font-size": Math.min(13, side.width / 3) };
      add(svg, "text", { x: x(across + 1), y: y(down + 1), dy: 4, ...look }, value.toFixed(3));
    });
  });
  const up = scaleOf({ low: 0, high }, box.bottom, box.top);
  colours.forEach((fill, n) => {
    const top = up((high * (n + 1)) / colours.length);
    add(svg, "rect", { x: box.right + 10, y: top, width: 10, height: up((high * n) / colours.length) - top + 0.5, fill });
  });
  for (const [value, text] of ticksOf({ low: 0, high }, 6)) add(svg, "text", { x: box.right + 24, y: up(value), dy: 4 }, text);
  addUpright(svg, box.right + 60, box, label);
}

// Lays labels out in rows. Returns [x, row] for each.
function flowed(widths, width) {
  let [x, row] = [0, 0];
  return widths.map((own) => {
    if (x && x + own > width) [x, row] = [0, row + 1];
    const left = x;
    x += own;
    return [left, row];
  });
}

function addLegendSample(svg, { kind, colour }, left, middle) {
  if (kind === "points") return add(svg, "circle", { cx: left + 12, cy: middle, r: 5, fill: colour });
  const sample = { kind, colour, x: [0, 1], y: [0, 0] };
  if (kind === "stairs") Object.assign(sample, { y: [2] });
  if (kind === "ranges") Object.assign(sample, { x: [0.5], y: [[-1.4, 1.4]], colour: [FAINT] });
  if (kind === "dots" || kind === "rings") Object.assign(sample, { x: [0.5], y: [0] });
  const base = middle + (kind === "stairs" ? 4 : 0);
  addSeries(add(svg, "g", { class: "sample" }), sample, (value) => left + 18 * value, (value) => base - 4 * value);
}

// The room that a legend of { kind, colour, label } needs at the top, and how to draw it. A saved SVG then has it too.
function legendOf(entries, width) {
  const places = flowed(entries.map(({ label }) => textWidth(label) + 34), width);
  const addTo = (svg) =>
    entries.forEach((entry, n) => {
      const [left, middle] = [places[n][0], 9 + 18 * places[n][1]];
      addLegendSample(svg, entry, left, middle);
      add(svg, "text", { class: "legend", x: left + 22, y: middle + 4 }, entry.label);
    });
  return { above: 10 + 18 * (entries.length && places.at(-1)[1] + 1), addTo };
}

function drawChart(parent, chart, width) {
  const { above, addTo } = legendOf(chart.series.filter(({ label }) => label), width);
  const axes = addAxes(parent, chart, width, 270 + above, chart.cells ? { above, beside: 70, isSquare: true } : { above });
  for (const series of chart.series) addSeries(axes.svg, series, axes.x, series.is_right ? axes.right : axes.y);
  if (chart.cells) addCells(axes, chart.cells);
  addTo(axes.svg);
  return axes.svg;
}

// A figure with its heading and caption. `draw(holder, width)` is called whenever its width changes.
function addFigure(parent, id, { title, caption, remark }, draw, fileParts) {
  const figure = add(parent, "figure", { id });
  const heading = add(figure, "div", { class: "heading" });
  add(heading, "h3", {}, title);
  const holder = add(figure, "div", { class: "drawing" });
  const save = add(heading, "button", { click: () => saveSvg(holder.querySelector("svg"), fileParts) }, "Save SVG");
  add(figure, "figcaption", {}, remark ? `${caption} ${remark}.` : caption);
  let width;
  const redraw = () => {
    holder.replaceChildren();
    draw(holder, (width = holder.clientWidth || 400));
    save.hidden = !holder.querySelector("svg");
  };
  redraw();
  new ResizeObserver(perFrame(() => holder.clientWidth !== width && redraw())).observe(holder);
  return redraw;
}
