// The map's picture, for a list of beads across and one down: distances above the diagonal, and contacts below it.
const MOST_CELLS = 420; // along a side
const DENSE = 0.3; // with contacts in more than this share of the cells, their counts matter more than their presence
const SPARSE = 0.04; // and with fewer than this, they are also drawn as dots
const DISTANCE_COLOURS = DATA.distanceColours.map(rgbOf);
const NO_DISTANCE = [205, 205, 205];

// Beads along one side, `group` to a cell.
class Side {
  constructor(beads) {
    this.beads = beads;
    this.group = beads.length <= MOST_CELLS ? 1 : CONTACTS.span * Math.ceil(beads.length / MOST_CELLS / CONTACTS.span);
    this.cells = Math.ceil(beads.length / this.group);
    this.rank = new Int32Array(BEADS.count).fill(-1);
    beads.forEach((bead, rank) => (this.rank[bead] = rank));
  }

  middleOf(cell) {
    return this.beads[Math.min(cell * this.group + (this.group >> 1), this.beads.length - 1)];
  }

  // The cells that a bead of the contacts lies in: several where the contacts are coarser than the cells.
  cellsOf(bead) {
    const cells = [];
    for (let each = bead, last = this.group > 1 ? bead : lastOfSpan(bead); each <= last; each++) {
      if (this.rank[each] >= 0) cells.push(Math.floor(this.rank[each] / this.group));
    }
    return cells;
  }
}

// Per cell, on both sides of the diagonal: the sum of the counts of `pairs`.
function countsIn(across, down, pairs) {
  const counts = new Float32Array(across.cells * down.cells);
  const put = (x, y, count) => {
    for (const column of across.cellsOf(x)) for (const row of down.cellsOf(y)) counts[row * across.cells + column] += count;
  };
  for (const pair of pairs) {
    put(CONTACTS.first[pair], CONTACTS.second[pair], CONTACTS.count[pair]);
    put(CONTACTS.second[pair], CONTACTS.first[pair], CONTACTS.count[pair]);
  }
  return counts;
}

// `kind` is "both", "distances" or "contacts". Returns a canvas with a pixel for each cell, dots to draw over it, and their key.
function mapPixels(across, down, kind) {
  const counts = countsIn(across, down, CONTACTS.count.keys());
  const rejected = countsIn(across, down, state.showsRejected ? rejectedBy(state.model) : []);
  const distances = new Float32Array(counts.length).fill(-1); // -1 where contacts are shown, NaN where unmapped
  let [farthest, least, most, filled, contactCells] = [0, Infinity, 0, 0, 0];
  for (let cell = 0; cell < counts.length; cell++) {
    const x = across.middleOf(cell % across.cells), y = down.middleOf(Math.floor(cell / across.cells));
    if (kind === "distances" || (kind === "both" && x >= y)) {
      const isHidden = !state.showsUnmapped && (BEADS.isUnmapped[x] || BEADS.isUnmapped[y]);
      distances[cell] = isHidden ? NaN : distance(state.model, x, y);
      farthest = Math.max(farthest, distances[cell] || 0);
    } else {
      contactCells++;
      if (counts[cell]) [least, most, filled] = [Math.min(least, counts[cell]), Math.max(most, counts[cell]), filled + 1];
    }
  }
  const palest = filled > DENSE * contactCells ? 235 : 110; // a lone contact must not vanish
  const grey = (count) => (most > least * 1.0001 ? palest * (1 - Math.log(count / least) / Math.log(most / least)) : 0);
  const greyText = (count) => `rgb(${Array(3).fill(Math.round(grey(count)))})`;
  const image = new ImageData(across.cells, down.cells);
  image.data.fill(255);
  const [dots, redDots, isSparse] = [[], [], filled < SPARSE * contactCells];
  const placeOf = (cell) => [cell % across.cells, Math.floor(cell / across.cells)];
  distances.forEach((length, cell) => {
    if (Number.isNaN(length)) image.data.set(NO_DISTANCE, 4 * cell);
    else if (length >= 0) image.data.set(DISTANCE_COLOURS[Math.round((length / (farthest || 1)) * (DISTANCE_COLOURS.length - 1))], 4 * cell);
    else if (rejected[cell]) redDots.push([...placeOf(cell), REJECTED_COLOUR]);
    else if (counts[cell]) {
      image.data.fill(grey(counts[cell]), 4 * cell, 4 * cell + 3);
      if (isSparse) dots.push([...placeOf(cell), greyText(counts[cell])]);
    }
  });
  const canvas = Object.assign(document.createElement("canvas"), { width: across.cells, height: down.cells });
  canvas.getContext("2d").putImageData(image, 0, 0);

  const scales = [];
  if (filled) {
    const ticks = [least, Math.sqrt(least * most), most].map((count) => short(count, 2));
    const label = CONTACTS.share < 1 ? `Contacts, of a ${short(100 * CONTACTS.share, 2)}% sample` : "Contacts in a square";
    scales.push({ label, colours: [least, most].map(greyText), ticks });
  }
  if (farthest) scales.push({ label: `Distance (${DATA.unit})`, colours: DATA.distanceColours, ticks: [0, farthest / 2, farthest].map((length) => short(length, 2)) });
  const swatches = [
    distances.some(Number.isNaN) && [`rgb(${NO_DISTANCE})`, "Stretches without contacts"],
    redDots.length && [REJECTED_COLOUR, "Rejected contacts"],
  ];
  return { canvas, counts, scales, dots: [...dots, ...redDots], swatches: swatches.filter(Boolean) };
}
