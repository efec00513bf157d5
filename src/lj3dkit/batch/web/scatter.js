// Cells as points that have names and lead to their reports.
const MOST_NAMED = 30; // with more, a name appears on pointing
const POINTING_SLACK = 14;
const UNMATCHED = "#e1e4e8";

function axisAround(label, values, is_log = false) {
  const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
  if (is_log) return { label, is_log, low: low / 1.5, high: high * 1.5 };
  const margin = 0.06 * (high - low) || 1;
  return { label, low: low - margin, high: high + margin };
}

// `points` are { cell, x, y, colour, text }. One path holds all those of a colour, since 10,000 elements would be slow.
// `keys` are the legend's [text, colour].
function drawScatter(holder, chart, points, keys, width, height) {
  const { above, addTo } = legendOf(keys.map(([text, colour]) => ({ kind: "points", colour, label: String(text) })), width);
  const { svg, box, x, y } = addAxes(holder, chart, width, height + above, { above });
  addTo(svg);
  const placed = points.map((point) => ({ ...point, at: [x(point.x), y(point.y)] }));
  const matches = placed.filter(({ cell }) => cell.isMatch);
  const paths = new Map([[UNMATCHED, ""]]);
  for (const { cell, colour, at } of placed) {
    const stroke = cell.isMatch ? colour : UNMATCHED;
    paths.set(stroke, `${paths.get(stroke) ?? ""}M${at}h0`);
  }
  for (const [stroke, d] of paths) {
    const count = stroke === UNMATCHED ? points.length : matches.length;
    const look = { "stroke-width": count > 1000 ? 3 : count > 200 ? 6 : 8, "stroke-linecap": "round", opacity: 0.8 };
    if (d) add(svg, "path", { class: "points", d, stroke, ...look });
  }
  if (matches.length <= MOST_NAMED) addNames(svg, box, matches);
  listenToPoints(holder, svg, matches);
}

// Where there is room beside a point.
function addNames(svg, box, points) {
  const taken = points.map(({ at: [x, y] }) => [x - 4, y, 8]);
  for (const { cell, at: [x, y] } of points) {
    const name = cell.cell.length > 22 ? `…${cell.cell.slice(-20)}` : cell.cell;
    const wide = textWidth(name, `11px ${FONT}`);
    const isInside = ([left, middle]) => left > box.left && left + wide < box.right + 12 && middle > box.top - 4 && middle < box.bottom - 5;
    const isFree = ([left, middle]) => taken.every(([l, m, w]) => left > l + w || l > left + wide || Math.abs(middle - m) > 10);
    const spot = [[x + 6, y], [x - 6 - wide, y], [x - wide / 2, y - 11], [x - wide / 2, y + 11]].filter(isInside).find(isFree);
    if (!spot) continue;
    taken.push([...spot, wide]);
    add(svg, "text", { class: "name", x: spot[0] + wide / 2, y: spot[1] + 4, "text-anchor": "middle", "font-size": 11, fill: FAINT }, name);
  }
}

// A click opens a cell's report. A tap names the cell first, with a link.
function listenToPoints(holder, svg, points) {
  const tip = add(holder, "div", { class: "floating" });
  let isTouch = false;
  const point = (event) => {
    const [x, y] = within(svg, event);
    const away = ({ at }) => Math.hypot(at[0] - x, at[1] - y);
    const found = points.reduce((best, each) => (away(each) < (best ? away(best) : POINTING_SLACK) ? each : best), null);
    tip.replaceChildren();
    svg.style.cursor = found?.cell.link ? "pointer" : "";
    if (!found) return null;
    add(tip, "a", { href: found.cell.link }, found.cell.cell);
    tip.append(`\n${found.text}`);
    tip.classList.toggle("tapped", isTouch);
    const side = x < svg.clientWidth / 2 ? `left:${found.at[0]}px` : `right:${svg.clientWidth - found.at[0]}px`;
    tip.style.cssText = `top:${found.at[1] + 10}px;${side}`;
    return found.cell;
  };
  svg.addEventListener("pointerdown", (event) => (isTouch = event.pointerType === "touch"));
  svg.addEventListener("pointermove", (event) => event.pointerType !== "touch" && point(event));
  svg.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && tip.replaceChildren());
  svg.addEventListener("click", (event) => point(event)?.link && !isTouch && tip.firstChild.click());
}
