// What the reader has chosen. Every part of the page follows it, and changes it only through `choose`.
const state = {
  model: MODELS.find(({ number }) => number === DATA.selected),
  colouring: COLOURINGS.get(DATA.firstColouring),
  chains: new Set(), // empty for all
  showsOthers: false, // the chains that are not chosen, faded
  showsUnmapped: false,
  showsRejected: false,
  slice: null, // { axis: 0-2 or "view", depth and thickness as shares of the radius }
  tube: 1,
  marks: [], // { label, colour, places: [{ name, first, last }] }
  fades: !(DATA.loci && DATA.firstColouring.startsWith("track")), // whatever is not marked; but a given track should show
  pins: [], // up to two beads
  hovered: [],
};
const listeners = [];

function follow(names, listener) {
  listeners.push([names.split(" "), listener]);
  listener();
}

function choose(changes) {
  Object.assign(state, changes);
  for (const [names, listener] of listeners) if (names.some((name) => name in changes)) listener();
}

const isChosen = (chain) => !state.chains.size || state.chains.has(chain);
const MARK_COLOURS = ["#0b3fd4", "#b8009b", "#007a3d", "#c75b00", "#6a1fb5", "#00808a", "#5c3a12", "#222222"];
const REJECTED_COLOUR = "#ee1100";

// Adds marks, in place of any from the same source, each in the colour that is least in use.
function mark(source, ...added) {
  const marks = state.marks.filter((each) => each.source !== source);
  for (const each of added) {
    const uses = MARK_COLOURS.map((colour) => marks.filter((other) => other.colour === colour).length);
    marks.push({ ...each, source, colour: MARK_COLOURS[uses.indexOf(Math.min(...uses))] });
  }
  choose({ marks });
}

// Of the first marked locus that lies on a bead.
const nameAt = (bead) => state.marks.flatMap(({ places }) => places).find(({ name, first, last }) => name && first <= bead && bead <= last)?.name;

function togglePin(bead) {
  choose({ pins: state.pins.includes(bead) ? state.pins.filter((pin) => pin !== bead) : [...state.pins.slice(-1), bead] });
}

// Ascending beads as places: stretches that each lie on one chain.
function placesOf(beads) {
  const places = [];
  for (const bead of beads) {
    const open = places.at(-1);
    if (open?.last === bead - 1 && BEADS.chain[bead] === BEADS.chain[bead - 1]) open.last = bead;
    else places.push({ first: bead, last: bead });
  }
  return places;
}
