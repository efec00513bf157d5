// The colour key and the notices under the 3D view. Saved pictures carry the same ones.
const MOST_SWATCHES = 120;

// [colour, text] for the colouring's single colours, as far as the chosen chains have them.
function colourSwatches() {
  const { name, palette, swatches } = state.colouring;
  return swatches.filter(([index]) => name !== "chromosome" || isChosen(index)).map(([index, text]) => [palette[index], text]);
}

const rampOf = ({ palette, rampLength }) => palette.slice(0, rampLength);

// Whatever the reader would otherwise take for the whole of the selected model.
function noticesOf({ beads, rejected, marksLeftOut }) {
  const { number, isMirrored } = state.model;
  const { share, reach } = CONTACTS;
  const what = DATA.isConsensus ? "frequent pair" : "contacting pair";
  const notices = [
    number !== DATA.selected && `Model ${number}, ${isMirrored ? "mirrored and " : ""}turned to match the selected model ${DATA.selected}. Colours are those of model ${DATA.selected}.`,
    beads.hidden && `Not drawn: ${counted(beads.hidden * DATA.thinning, "bead")} in long stretches without contacts.`,
    state.slice && "Only a slice is drawn.",
    marksLeftOut && `Not drawn: ${counted(marksLeftOut, "marked bead")} outside ${state.slice ? "the slice" : "the chosen chromosomes"}.`,
    state.showsRejected &&
      `Red lines: ${counted(rejected.count, what)} in view over ${short(reach)} ${DATA.unit} apart` +
        (rejected.lines.length < rejected.count ? `, of which ${whole(rejected.lines.length)} are drawn` : "") +
        (share < 1 ? `, in a sample of ${short(100 * share, 2)}% of the contacts.` : "."),
    DATA.thinning > 1 && `The view is thinned to one bead in ${DATA.thinning}; the model files hold them all.`,
    DATA.copiesRemark && `${DATA.copiesRemark}.`,
  ];
  return notices.filter(Boolean);
}

function addRamp(parent, colours, ticks) {
  const scale = add(parent, "div", { class: "scale" });
  add(scale, "div", { class: "ramp", style: `background:linear-gradient(to right,${colours})` });
  const ends = add(scale, "div", { class: "ends" });
  for (const text of ticks) add(ends, "span", {}, text);
}

function addSwatches(parent, swatches) {
  for (const [colour, text] of swatches) {
    const entry = add(parent, "span", { class: "entry" });
    swatch(entry, colour);
    entry.append(text);
  }
}

function showKey(view) {
  const [key, { colouring }] = [emptied("key"), state];
  key.hidden = colouring.name === "chromosome"; // the buttons that choose chromosomes are its key
  if (!key.hidden) {
    add(key, "b", {}, colouring.label);
    if (colouring.rampLength) addRamp(key, rampOf(colouring), colouring.ticks);
    addSwatches(key, colourSwatches());
    if (colouring.meaning) add(key, "span", { class: "aside" }, colouring.meaning);
  }
  byId("notices").textContent = noticesOf(view).join(" ");
}

function showReadout() {
  const [bead, other] = state.hovered;
  const { label, valueAt } = state.colouring;
  const lines = bead === undefined || other !== undefined ? [] : [locusOf(bead)];
  if (lines.length && valueAt) lines.push(`${label}: ${Number.isNaN(valueAt(bead)) ? "no value" : short(valueAt(bead), 4)}`);
  byId("readout").textContent = lines.join("\n");
}
