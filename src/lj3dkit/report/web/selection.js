// The list of marks and pins, and the distance between two pins.
const MOST_LISTED = 24; // places of one mark

function addButton(parent, text, label, click) {
  return add(parent, "button", { class: "small", title: label, "aria-label": label, click }, text);
}

// Close up, in a slice, so that what lies before the place does not hide its surroundings.
function lookAt(view, { first, last }) {
  const beads = Array.from({ length: last - first + 1 }, (_, n) => first + n);
  const [ball, chain] = [ballAround(beads), BEADS.chain[first]];
  if (!isChosen(chain)) toggleChains([chain]);
  Object.assign(view.camera, { centre: ball.centre, reach: Math.min(ball.radius * 1.3 + 9 * DATA.bond, view.camera.fittedReach) });
  const thickness = clamp((ball.radius + 2 * DATA.bond) / view.ball.radius, 0.02, 1);
  choose({ slice: view.beads.chosen.length > 1000 ? { axis: "view", depth: 0, thickness } : null });
  view.moved();
}

function showMarks(view) {
  const list = emptied("marks");
  for (const own of state.marks) {
    const item = add(list, "li");
    const heading = add(item, "div", { class: "row" });
    const beads = own.places.reduce((sum, { first, last }) => sum + last - first + 1, 0);
    swatch(heading, own.colour);
    add(heading, "b", {}, own.label);
    add(heading, "span", { class: "aside" }, counted(beads, "bead"));
    addButton(heading, "×", `Unmark ${own.label}`, () => choose({ marks: state.marks.filter((other) => other !== own) }));
    for (const place of own.places.slice(0, MOST_LISTED)) {
      const [row, locus] = [add(item, "div", { class: "row place" }), locusOf(place.first, place.last)];
      const text = add(row, "span");
      if (place.name) add(text, "b", {}, `${place.name} `);
      add(text, "span", { class: "locus" }, locus);
      if (BEADS.isUnmapped[(place.first + place.last) >> 1]) add(text, "b", {}, " No contacts place this stretch.");
      addButton(row, "Pin", `Pin the middle of ${locus}`, () => togglePin((place.first + place.last) >> 1));
      addButton(row, "Look", `Look closely at ${locus}`, () => lookAt(view, place));
    }
    if (own.places.length > MOST_LISTED) add(item, "div", { class: "aside" }, `and ${whole(own.places.length - MOST_LISTED)} more stretches`);
  }
  if (!state.marks.length) tellFinder(loadedFiles.size ? "To mark a BED file again, type its name or that of a locus." : "");
  byId("fading").hidden = !state.marks.length;
}

function showPins() {
  const [list, { pins, colouring }] = [emptied("pins"), state];
  for (const bead of pins) {
    const row = add(list, "li", { class: "row" });
    const text = add(row, "span");
    add(text, "b", {}, `${nameAt(bead) ?? ""} `);
    add(text, "span", { class: "locus" }, locusOf(bead));
    const shown = new Set([COLOURINGS.get("support"), COLOURINGS.get("uncertainty"), colouring.name !== "position" && colouring]);
    const values = [...shown].filter((each) => each?.valueAt && !Number.isNaN(each.valueAt(bead)));
    add(text, "div", { class: "aside" }, values.map(({ label, valueAt }) => `${label.replace(/ \(.*?\)/, "")} ${short(valueAt(bead))}`).join("; "));
    addButton(row, "×", `Unpin ${locusOf(bead)}`, () => togglePin(bead));
  }
  const answer = emptied("distance");
  if (pins.length < 2) {
    return add(answer, "span", { class: "aside" }, pins.length ? "Pin another bead to read their distance." : "Click a bead to pin it, and a second to read their distance.");
  }
  const { text, written, hasError } = measurement(...pins);
  const lengths = MODELS.map((model) => distance(model, ...pins));
  add(answer, "b", {}, `Distance: ${text}`);
  const remarks = [
    !hasError && "One model cannot say how uncertain this is.",
    hasError && (DATA.isConsensus ? "± is only how the fits differ: single cells vary far more." : "± is the error to expect, from the two beads' uncertainty."),
    lengths.length > 1 && `The ${lengths.length} models give ${written(Math.min(...lengths))} to ${written(Math.max(...lengths))}.`,
    pins.some((bead) => BEADS.isUnmapped[bead]) && "No contacts place one of these beads, so the distance means little.",
  ];
  add(answer, "div", { class: "aside" }, remarks.filter(Boolean).join(" "));
}
