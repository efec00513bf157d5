// What is drawn around and over the map's pixels. The pen's origin is the map's corner, and `side` its length.
const SMALLEST_DOT = 1.5;
const pixelOf = ({ beads }, rank, side) => (side * rank) / beads.length;

// One stretch gets positions along it; several get their chains' names, and lines between them.
function paintMapAxes(pen, sides, side) {
  Object.assign(pen, { font: `10px ${FONT}`, textAlign: "center", fillStyle: INK });
  sides.forEach((own, axis) => {
    const write = (text, along, row) => {
      pen.save();
      if (axis) pen.transform(0, -1, 1, 0, -9 - 13 * row, along);
      else pen.translate(along, side + 10 + 13 * row);
      pen.fillText(text, 0, 0, side);
      pen.restore();
    };
    const across = (along, from, to) => [[along, from], [along, to]].map((point) => (axis ? point.reverse() : point));
    const stretches = placesOf(own.beads);
    if (stretches.length === 1) {
      const [{ first, last }] = stretches;
      for (const [megabases, text] of ticksOf({ low: BEADS.start[first] / 1e6, high: BEADS.end[last] / 1e6 }, 5)) {
        const bead = Math.min(firstPast({ first, last }, (each) => BEADS.end[each] > megabases * 1e6), last);
        const into = Math.max(0, (megabases * 1e6 - BEADS.start[bead]) / (BEADS.end[bead] - BEADS.start[bead]));
        const along = pixelOf(own, bead - first + into, side);
        line(pen, ...(axis ? across(along, -3, 0) : across(along, side, side + 3)), FAINT, 1);
        write(text, Math.min(along, side + 5 - textWidth(text) / 2), 0);
      }
      return write(`${CHAINS[BEADS.chain[first]].name} (Mb)`, side / 2, 1);
    }
    const taken = [-Infinity, -Infinity];
    for (const { first, last } of stretches) {
      const [from, to] = [own.rank[first], own.rank[last] + 1].map((rank) => pixelOf(own, rank, side));
      if (stretches.length <= 60) line(pen, ...across(from, 0, side), "#00000022", 0.5);
      const chain = CHAINS[BEADS.chain[first]];
      const isSecondCopy = stretches.length > 30 && chain.chromosome === CHAINS[BEADS.chain[first] - 1]?.chromosome;
      const name = (stretches.length > 30 ? chain.chromosome : chain.name).slice(0, 16);
      const isPart = first > chain.first || last < chain.last;
      const text = stretches.length > 4 ? name.replace(/^chr(?=.)/, "") : isPart && to - from > 110 ? briefLocus(first, last) : name;
      const half = pen.measureText(text).width / 2 + 1;
      const row = taken.findIndex((end) => (from + to) / 2 - half > end);
      if (row < 0 || isSecondCopy) continue;
      taken[row] = (from + to) / 2 + half;
      write(text, (from + to) / 2, row);
    }
  });
  Object.assign(pen, { strokeStyle: RULE, lineWidth: 1 }).strokeRect(0, 0, side, side);
}

// Lone contacts are drawn no smaller than the eye can find.
function paintDots(pen, sides, side, dots) {
  const cell = sides.map((own) => pixelOf(own, own.group, side));
  const size = cell.map((length) => Math.max(length, SMALLEST_DOT));
  for (const [column, row, colour] of dots) {
    pen.fillStyle = colour;
    pen.fillRect(...[column, row].map((at, axis) => (at + 0.5) * cell[axis] - size[axis] / 2), ...size);
  }
}

// Marks lie along the top and right edges. A few also cross the map as bands, and the map's own as its box.
function paintMapMarks(pen, sides, side) {
  const boxed = [];
  for (const { colour, places, axis: ownAxis } of state.marks) {
    sides.forEach((own, axis) => {
      const found = places.map((place) => ranksAmong(own.beads, place)).filter(Boolean);
      if (axis === ownAxis && found.length) boxed[axis] = [found[0][0], found.at(-1)[1]];
      for (const [first, last] of found) {
        const length = Math.max(pixelOf(own, last + 1 - first, side), 1.5);
        const from = pixelOf(own, (first + last + 1) / 2, side) - length / 2;
        pen.fillStyle = colour;
        pen.fillRect(...(axis ? [side + 1, from, MARK_STRIP - 1, length] : [from, -MARK_STRIP, length, MARK_STRIP - 1]));
        if (ownAxis !== undefined || found.length > 12) continue;
        pen.fillStyle = colour + (length > 4 ? "22" : "77");
        pen.fillRect(...(axis ? [0, from, side, length] : [from, 0, length, side]));
      }
    });
  }
  if (boxed[0] && boxed[1]) paintBox(pen, sides, side, [0, 1].map((end) => boxed.map((ranks) => ranks[end])));
}

function paintBox(pen, sides, side, [from, to]) {
  const corner = sides.map((own, axis) => pixelOf(own, Math.min(from[axis], to[axis]), side));
  const size = sides.map((own, axis) => pixelOf(own, Math.abs(from[axis] - to[axis]) + 1, side));
  for (const [strokeStyle, lineWidth] of [["white", 3], [INK, 1.3]]) Object.assign(pen, { strokeStyle, lineWidth }).strokeRect(...corner, ...size);
}

// One bead is a row and a column; two are the square where they cross.
function paintCrosshair(pen, sides, side, beads, colour) {
  if (!beads.length) return;
  const [x, y] = [beads[0], beads.at(-1)].map((bead, axis) => {
    const rank = sides[axis].rank[bead];
    return rank < 0 ? null : pixelOf(sides[axis], rank + 0.5, side);
  });
  if (x !== null) line(pen, [x, 0], [x, side], colour, 0.8, [3, 2]);
  if (y !== null) line(pen, [0, y], [side, y], colour, 0.8, [3, 2]);
  if (x !== null && y !== null) ring(pen, [x, y], 4, colour);
}
