// Turns the reader's choices into what `Tubes` draws: which beads, in which layer and colour, along which curve.
const PIECES_SOUGHT = 60_000; // bonds are curved with as many pieces as this leaves room for
const [FADED, SOFTENED] = [0.2, 0.3]; // how much of a colour shows: outside the chosen chains, and beside marks
const GHOST = [150, 156, 165];

function beadsWhere(holds) {
  const beads = [];
  for (let bead = 0; bead < BEADS.count; bead++) if (holds(bead)) beads.push(bead);
  return beads;
}

// The beads of the chosen chains and the others, before slicing, and how many chosen ones are hidden as unmapped.
function beadsToShow() {
  const all = beadsWhere((bead) => isChosen(BEADS.chain[bead]));
  const isKept = (bead) => state.showsUnmapped || !BEADS.isUnmapped[bead];
  const chosen = all.some(isKept) ? all.filter(isKept) : all;
  const others = state.showsOthers ? beadsWhere((bead) => !isChosen(BEADS.chain[bead]) && isKept(bead)) : [];
  return { chosen, others, hidden: all.length - chosen.length };
}

// For each bead, 1 + the index of the last mark that covers it, or 0.
function markOfBeads() {
  const marks = new Uint16Array(BEADS.count);
  state.marks.forEach(({ places }, index) => places.forEach(({ first, last }) => marks.fill(index + 1, first, last + 1)));
  return marks;
}

function ballAround(beads) {
  const centre = [0, 1, 2].map((axis) => beads.reduce((sum, bead) => sum + state.model.xyz[3 * bead + axis], 0) / beads.length);
  const away = (bead) => Math.hypot(...mixed(pointOf(state.model, bead), 1, centre, -1));
  return { centre, radius: beads.reduce((most, bead) => Math.max(most, away(bead)), DATA.bond) };
}

function inSlice(beads, camera, ball) {
  if (!state.slice) return beads;
  const { axis, depth, thickness } = state.slice;
  const normal = axis === "view" ? camera.axes[2] : [0, 1, 2].map((each) => +(each === axis));
  const plane = dot(normal, axis === "view" ? camera.centre : ball.centre) + depth * ball.radius;
  return beads.filter((bead) => Math.abs(dot(normal, pointOf(state.model, bead)) - plane) <= thickness * ball.radius);
}

// Of these beads, those that a mark may show: outside the slice or on a hidden chromosome, it would seem to lie within.
const markable = (beads, camera, ball) => inSlice(beads.filter((bead) => state.showsOthers || isChosen(BEADS.chain[bead])), camera, ball);

const partsFor = (beadCount) => clamp(Math.floor(PIECES_SOUGHT / beadCount), 1, 8);

// A Catmull-Rom curve through ascending beads, in `parts` pieces a bond. A bead with no bonded neighbour is a ball.
function piecesThrough(beads, parts) {
  const { xyz } = state.model;
  const pieces = new Float32Array(8 * parts * beads.length);
  let filled = 0;
  const put = (bead, t) => {
    const { first, last } = CHAINS[BEADS.chain[bead]];
    const before = 3 * Math.max(bead - 1, first), next = 3 * Math.min(bead + 1, last), after = 3 * Math.min(bead + 2, last);
    for (let axis = 0; axis < 3; axis++) {
      const a = xyz[before + axis], b = xyz[3 * bead + axis], c = xyz[next + axis], d = xyz[after + axis];
      pieces[filled++] = b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
    }
    pieces[filled++] = t > 0.5 ? bead + 1 : bead;
  };
  for (const { first, last } of placesOf(beads)) {
    if (first === last) [0, 0].forEach((t) => put(first, t));
    for (let bead = first; bead < last; bead++) {
      for (let part = 0; part < parts; part++) {
        put(bead, part / parts);
        put(bead, (part + 1) / parts);
      }
    }
  }
  return pieces.subarray(0, filled);
}

function beadColours(marks) {
  const rgba = new Uint8Array(4 * BEADS.count);
  const strength = state.marks.length && state.fades ? SOFTENED : 1;
  const palette = state.colouring.palette.map((hex) => [...rgbOf(hex), 255 * strength]);
  const [marked, ghost] = [state.marks.map(({ colour }) => [...rgbOf(colour), 255]), [...GHOST, 255 * FADED]];
  for (let bead = 0; bead < BEADS.count; bead++) {
    rgba.set(marked[marks[bead] - 1] ?? (isChosen(BEADS.chain[bead]) ? palette[state.colouring.indexAt(bead)] : ghost), 4 * bead);
  }
  return rgba;
}
