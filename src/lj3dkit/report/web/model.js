// The beads, models, contacts and colourings that scene.py packed. Beads are numbered from 0 through all chains.
function unpacked({ kind, bytes }) {
  const types = { u1: Uint8Array, u2: Uint16Array, u4: Uint32Array, f4: Float32Array, f8: Float64Array };
  const text = atob(bytes);
  const raw = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) raw[at] = text.charCodeAt(at);
  return new types[kind](raw.buffer);
}

const CHAINS = DATA.chains.map((chain, n) => ({ ...chain, first: DATA.offsets[n], last: DATA.offsets[n + 1] - 1 }));
const BEADS = (() => {
  const count = DATA.offsets.at(-1);
  const [chain, start, end] = [new Int32Array(count), new Float64Array(count), new Float64Array(count)];
  CHAINS.forEach(({ first, last }, n) => chain.fill(n, first, last + 1));
  const [odd, starts, widths] = DATA.bins.map(unpacked);
  for (let bead = 0, run = -1; bead < count; bead++) {
    if (odd[run + 1] === bead) run++;
    start[bead] = starts[run] + (bead - odd[run]) * widths[run];
    end[bead] = start[bead] + widths[run];
  }
  return { count, chain, start, end, isUnmapped: unpacked(DATA.unmapped) };
})();

const MODELS = DATA.models.map(({ number, isMirrored, low, grain, xyz }) => ({
  number,
  isMirrored,
  xyz: new Float32Array(unpacked(xyz)).map((steps) => low + steps * grain),
}));

const CONTACTS = { ...DATA.contacts };
for (const column of ["first", "second", "count"]) CONTACTS[column] = unpacked(CONTACTS[column]);

const COLOURINGS = new Map(
  Object.entries(DATA.colourings).map(([name, packed]) => {
    const [index, values] = [unpacked(packed.index), packed.values && unpacked(packed.values)];
    const row = (bead) => (packed.isPerChain ? BEADS.chain[bead] : bead);
    const [indexAt, valueAt] = [(bead) => index[row(bead)], values && ((bead) => values[row(bead)])];
    return [name, { ...packed, name, indexAt, valueAt }];
  }),
);

const pointOf = ({ xyz }, bead) => [xyz[3 * bead], xyz[3 * bead + 1], xyz[3 * bead + 2]];

function distance({ xyz }, a, b) {
  const x = xyz[3 * a] - xyz[3 * b];
  const y = xyz[3 * a + 1] - xyz[3 * b + 1];
  const z = xyz[3 * a + 2] - xyz[3 * b + 2];
  return Math.sqrt(x * x + y * y + z * z);
}

const lastOfSpan = (bead) => Math.min(bead + CONTACTS.span - 1, CHAINS[BEADS.chain[bead]].last);
// The two beads that stand for a pair of the map, which may be coarser than the model.
const endsOf = (pair) => [CONTACTS.first[pair], CONTACTS.second[pair]].map((bead) => (bead + lastOfSpan(bead)) >> 1);

// The pairs with contacts that lie too far apart in a model.
function rejectedBy(model) {
  const isRejected = (pair) => CONTACTS.count[pair] >= CONTACTS.leastJudged && distance(model, ...endsOf(pair)) > CONTACTS.reach;
  return (model.rejected ??= Array.from(CONTACTS.count.keys()).filter(isRejected));
}

const locusOf = (first, last = first) => `${CHAINS[BEADS.chain[first]].name}:${whole(BEADS.start[first])}-${whole(BEADS.end[last])}`;

// "chr1 10-12 Mb", for a label.
function briefLocus(first, last = first) {
  const [from, to] = [BEADS.start[first], BEADS.end[last]].map((bases) => short(bases / 1e6, 7));
  return `${CHAINS[BEADS.chain[first]].name} ${from}–${to} Mb`;
}
