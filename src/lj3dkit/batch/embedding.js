// The cells side by side. Users' text reaches the page only through textContent.
(() => {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("embedding").textContent);
  if (!data) return;
  const DISTINCT = "e6194b 3cb44b 4363d8 f58231 911eb4 22b8d8 e6c200 f032e6 9acd32 469990 9a6324 800000 808000 000075".split(" ");
  const RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [240, 220, 30]];
  const WIDTH = 720, HEIGHT = 480, MARGIN = 16, MISSING = "#ccc", MOST_KEYS = 60;

  function add(parent, tag, attributes = {}, text = "") {
    const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return element;
  }

  function share(values) {
    const known = values.filter((value) => value !== null).sort((a, b) => a - b);
    const [low, high] = [known[0], known.at(-1)];
    return { low, high, of: (value) => (high > low ? (value - low) / (high - low) : 0.5) };
  }

  function graded(part) {
    const place = part * (RAMP.length - 1), step = Math.min(Math.floor(place), RAMP.length - 2);
    return `rgb(${RAMP[step].map((from, k) => Math.round(from + (place - step) * (RAMP[step + 1][k] - from)))})`;
  }

  function colours(values) {
    const kinds = [...new Set(values)].filter((value) => value !== null);
    if (kinds.length > 8 && kinds.every((value) => typeof value === "number")) {
      const { low, high, of } = share(values);
      const keys = [1, 0.75, 0.5, 0.25, 0].map((part) => [+(low + part * (high - low)).toPrecision(3), graded(part)]);
      return [keys, (value) => graded(of(value))];
    }
    kinds.sort((a, b) => String(a).localeCompare(String(b), "en", { numeric: true }));
    const keys = new Map(kinds.map((kind, n) => [kind, DISTINCT[n] ? `#${DISTINCT[n]}` : `hsl(${n * 137.5} 60% 50%)`]));
    return [[...keys].slice(0, MOST_KEYS), (value) => keys.get(value)];
  }

  function draw() {
    const [xs, ys] = ["across", "up"].map((id) => data.points[byId(id).selectedIndex]);
    const [x, y] = [share(xs).of, share(ys).of];
    const [, values] = data.columns[byId("colour").selectedIndex];
    const [keys, colour] = colours(values);
    dots.forEach(([dot, title], cell) => {
      dot.setAttribute("cx", MARGIN + x(xs[cell]) * (WIDTH - 2 * MARGIN));
      dot.setAttribute("cy", HEIGHT - MARGIN - y(ys[cell]) * (HEIGHT - 2 * MARGIN));
      dot.setAttribute("fill", values[cell] === null ? MISSING : colour(values[cell]));
      title.textContent = `${data.cells[cell]}: ${values[cell] ?? "no value"}`;
    });
    byId("legend").replaceChildren();
    for (const [name, fill] of values.includes(null) ? [...keys, ["no value", MISSING]] : keys) {
      const key = add(byId("legend"), "div");
      add(key, "span", { class: "swatch" }).style.background = fill;
      add(key, "span", {}, name);
    }
  }

  const dots = data.links.map((href) => {
    const dot = add(add(byId("cells"), "a", { href }), "circle", { r: data.cells.length > 1000 ? 2 : 5, opacity: 0.8 });
    return [dot, add(dot, "title")];
  });
  for (const [name] of data.columns) add(byId("colour"), "option", {}, name).selected = name === data.first;
  ["across", "up"].forEach((id, axis) => {
    data.shares.forEach((part, n) => add(byId(id), "option", {}, `PC${n + 1} (${(100 * part).toFixed(1)}%)`));
    byId(id).selectedIndex = axis;
  });
  byId("features").textContent = data.features;
  byId("controls").addEventListener("change", draw);
  byId("side-by-side").hidden = false;
  draw();
})();
