// What is drawn over the tubes, on screen and in saved pictures alike: contacts, names, pins and the scale bar.
const MOST_LABELS = 60;
const MOST_LINES = 5000;
const MOST_EDGED = 200; // lines with a white edge, which sets them off from a red chain

function line(pen, from, to, colour, width, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.setLineDash(dashes);
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(...to);
  pen.stroke();
  pen.setLineDash([]);
}

function ring(pen, at, radius, colour) {
  pen.beginPath();
  pen.arc(...at, radius, 0, 2 * Math.PI);
  for (const [strokeStyle, lineWidth] of [["white", 4.5], [colour, 2]]) Object.assign(pen, { strokeStyle, lineWidth }).stroke();
}

// Labels that keep inside the view, and off each other and the `points` that they name. One that finds no room is left out.
function labeller(pen, [width, height], points) {
  const taken = points.map(([x, y]) => [x - 7, y - 8, 14]);
  return (text, [x, y], colour, awayFrom = [width / 2, height / 2]) => {
    if (x < 0 || x > width || y < 0 || y > height) return;
    pen.font = `600 12px ${FONT}`;
    const wide = Math.min(pen.measureText(text).width + 8, width);
    const lefts = x < awayFrom[0] ? [x - 12 - wide, x + 12] : [x + 12, x - 12 - wide];
    const spots = (y > awayFrom[1] ? [10, -27, 28, -45, -8] : [-27, 10, -45, 28, -8]).flatMap((down) => lefts.map((left) => [left, y + down]));
    const isFree = ([left, top]) => taken.every(([l, t, w]) => left > l + w || l > left + wide || Math.abs(top - t) > 17);
    const spot = spots.map(([left, top]) => [clamp(left, 0, width - wide), clamp(top, 0, height - 17)]).find(isFree);
    if (!spot) return;
    taken.push([...spot, wide]);
    line(pen, [x, y], [clamp(x, spot[0], spot[0] + wide), spot[1] + 8], colour, 1);
    Object.assign(pen, { fillStyle: "#ffffffe8" }).fillRect(...spot, wide, 17);
    Object.assign(pen, { fillStyle: colour, textAlign: "left" }).fillText(text, spot[0] + 4, spot[1] + 9, wide - 8);
  };
}

function drawScaleBar(pen, camera) {
  const length = roundBelow(Math.min(150, camera.size[0] / 3.5) / camera.scale);
  const [left, bottom, text] = [14, camera.size[1] - 14, `${short(length)} ${length === 1 ? DATA.unit.replace(/units$/, "unit") : DATA.unit}`];
  const ends = [[left, bottom], [left + length * camera.scale, bottom]];
  line(pen, ...ends, "white", 7);
  line(pen, ...ends, INK, 3);
  Object.assign(pen, { font: `12px ${FONT}`, textAlign: "left", fillStyle: INK, strokeStyle: "white", lineWidth: 4 });
  pen.strokeText(text, left, bottom - 12);
  pen.fillText(text, left, bottom - 12);
}

// Of the rejected contacts, those that are drawn: with an end in view, and an even sample of them if they are many.
function rejectedInView(beads) {
  const isShown = new Uint8Array(BEADS.count);
  for (const bead of beads) isShown[bead] = 1;
  const shown = (ends) => ends.filter((bead) => isShown[bead]).length;
  const all = rejectedBy(state.model).map(endsOf).filter((ends) => shown(ends) >= (state.showsOthers ? 1 : 2));
  const stride = Math.ceil(all.length / MOST_LINES);
  return { count: all.length, lines: all.filter((_, n) => n % stride === 0) };
}

// By the bead that each points to, which is among the ascending `drawn` ones. A mark with many places in view gets none.
function namesOfMarks(drawn) {
  const names = new Map();
  for (const { colour, places } of state.marks) {
    const inView = places.map((place) => ({ ...place, ranks: ranksAmong(drawn, place) })).filter(({ ranks }) => ranks);
    if (inView.length > MOST_LABELS) continue;
    for (const { name, first, last, ranks } of inView.filter(({ name }) => name || places.length <= 4)) {
      const { name: chain, chromosome } = CHAINS[BEADS.chain[first]];
      const [bead, copy] = [drawn[(ranks[0] + ranks[1]) >> 1], chain === chromosome ? "" : ` (${chain})`];
      const sharing = names.get(bead)?.names ?? [];
      const own = name ? [...new Set([...sharing, name])] : sharing;
      names.set(bead, { colour, names: own, text: own.length ? own.join(", ") + copy : briefLocus(first, last) });
    }
  }
  return names;
}

function drawOverlay(pen, view) {
  const [{ camera, ball }, rejected, names] = [view, view.rejected.lines, new Map(view.names)];
  const at = (bead) => camera.project(pointOf(state.model, bead));
  pen.globalAlpha = clamp(8 / Math.sqrt(rejected.length + 1), 0.2, 0.9);
  const strokes = rejected.length > MOST_EDGED ? [[REJECTED_COLOUR, 1]] : [["white", 3], [REJECTED_COLOUR, 1.5]];
  for (const stroke of strokes) for (const ends of rejected) line(pen, ...ends.map(at), ...stroke);
  pen.globalAlpha = 1;

  const pins = state.pins.map(at);
  const label = labeller(pen, camera.size, [...pins, ...[...names.keys()].map(at)]);
  if (pins.length === 2) {
    line(pen, ...pins, "white", 4);
    line(pen, ...pins, INK, 1.8, [5, 3]);
    const middle = mixed(pins[0], 0.5, pins[1], 0.5);
    label(measurement(...state.pins).text, middle, INK, [middle[0] + pins[0][1] - pins[1][1], middle[1] - pins[0][0] + pins[1][0]]);
  }
  state.pins.forEach((bead, n) => {
    const { text, colour } = names.get(bead) ?? { text: nameAt(bead) ?? briefLocus(bead), colour: INK };
    names.delete(bead);
    label(markable([bead], camera, ball).length ? text : `${text} (not in view)`, pins[n], colour, pins[1 - n]);
    ring(pen, pins[n], 9, INK);
  });
  for (const [bead, { text, colour }] of names) label(text, at(bead), colour);
  drawScaleBar(pen, camera);
}

// The distance between two beads in the model on show, with the error that their uncertainties give it.
function measurement(a, b) {
  const doubt = COLOURINGS.get("uncertainty")?.valueAt;
  const length = distance(state.model, a, b);
  const error = doubt && Math.hypot(doubt(a), doubt(b)) / Math.sqrt(3); // along one of three directions
  const decimals = clamp(1 - Math.floor(Math.log10(Math.max(error || length / 10, length / 1000) || 1)), 0, 12);
  const written = (value) => value.toFixed(decimals);
  return { written, hasError: Boolean(doubt), text: `${written(length)}${doubt ? ` ± ${written(error)}` : ""} ${DATA.unit}` };
}
