// The map of distances and contacts. What is selected in it is marked in 3D, and the reverse.
const MAP_MARGIN = 30; // for the axes, at the left and below
const SAVED_MAP = 640; // CSS pixels across, which sets how large its words are in print
const MARK_STRIP = 6; // where marks lie along the other two edges

class ContactMap {
  #canvas = byId("map");
  #request = perFrame(() => this.#draw());
  #pixels = null;
  #box = null; // while dragging: two corners, each as ranks across and down
  #selected = null; // the beads across and down of the last box

  constructor() {
    follow("chains", () => this.#showChosen());
    follow("model showsRejected showsUnmapped", () => this.#refresh());
    follow("marks", () => (byId("map-zoom").disabled = !state.marks.length));
    follow("marks pins hovered", this.#request);
    new ResizeObserver(this.#request).observe(this.#canvas);
    byId("map-kind").addEventListener("change", () => this.#refresh());
    byId("map-whole").addEventListener("click", () => this.#showChosen());
    byId("map-zoom").addEventListener("click", () => this.#zoomToMarks());
    byId("map-larger").addEventListener("click", ({ target }) => (target.ariaPressed = document.body.classList.toggle("large-map")));
    byId("map-save").addEventListener("click", () => this.#save());
    this.#listen();
  }

  get #side() {
    return this.#canvas.clientWidth - MAP_MARGIN - MARK_STRIP;
  }

  #show(across, down, isZoomed) {
    this.sides = [new Side(across), new Side(down)];
    byId("map-whole").disabled = !isZoomed;
    this.#refresh();
  }

  #showChosen() {
    const beads = beadsWhere((bead) => isChosen(BEADS.chain[bead]));
    this.#show(beads, beads, false);
  }

  // To the last box if it is still marked, or else to all the marked beads and some way around them.
  #zoomToMarks() {
    if (state.marks.at(-1).source === "map") return this.#show(...this.#selected, true);
    const isNear = new Uint8Array(BEADS.count);
    for (const { first, last } of state.marks.flatMap(({ places }) => places)) {
      const [chain, flank] = [CHAINS[BEADS.chain[first]], Math.max(15, (last - first) >> 1)];
      isNear.fill(1, Math.max(first - flank, chain.first), Math.min(last + flank, chain.last) + 1);
    }
    const beads = beadsWhere((bead) => isNear[bead]);
    this.#show(beads, beads, true);
  }

  #refresh() {
    this.#pixels = null;
    this.#request();
  }

  #ranksAt(event) {
    const [x, y] = within(this.#canvas, event);
    const shares = [(x - MAP_MARGIN) / this.#side, (y - MARK_STRIP) / this.#side];
    const ranks = this.sides.map(({ beads }, axis) => clamp(Math.floor(shares[axis] * beads.length), 0, beads.length - 1));
    return { ranks, isInside: shares.every((share) => share >= 0 && share < 1) };
  }

  #listen() {
    const canvas = this.#canvas;
    const beadsAt = (ranks) => ranks.map((rank, axis) => this.sides[axis].beads[rank]);
    let start;
    canvas.addEventListener("pointerdown", (event) => {
      const { ranks, isInside } = this.#ranksAt(event);
      if (event.button || !isInside) return;
      canvas.setPointerCapture(event.pointerId);
      [this.#box, start] = [[ranks, ranks], within(canvas, event)];
    });
    canvas.addEventListener("pointermove", (event) => {
      const { ranks, isInside } = this.#ranksAt(event);
      if (this.#box) this.#box[1] = ranks;
      choose({ hovered: isInside ? beadsAt(ranks) : [] });
    });
    canvas.addEventListener("pointerup", (event) => {
      const corners = this.#box;
      this.#box = null;
      if (!corners) return;
      if (Math.hypot(...mixed(start, 1, within(canvas, event), -1)) <= CLICK_SLACK) return choose({ pins: [...new Set(beadsAt(corners[0]))] });
      this.#selected = this.sides.map(({ beads }, axis) => {
        const ranks = corners.map((corner) => corner[axis]);
        return beads.slice(Math.min(...ranks), Math.max(...ranks) + 1);
      });
      const [across, down] = this.#selected.map(placesOf);
      mark("map", { label: "Map, across", places: across, axis: 0 }, { label: "Map, down", places: down, axis: 1 });
    });
    for (const ending of ["pointercancel", "pointerleave"]) {
      canvas.addEventListener(ending, () => {
        this.#box = null;
        choose({ hovered: [] });
      });
    }
  }

  #draw() {
    if (this.#side <= 0) return;
    if (!this.#pixels) {
      this.#pixels = mapPixels(...this.sides, byId("map-kind").value);
      const key = emptied("map-key");
      for (const { label, colours, ticks } of this.#pixels.scales) addRamp(add(key, "div", {}, label), colours, ticks);
      addSwatches(key, this.#pixels.swatches);
    }
    const width = this.#canvas.clientWidth;
    const pen = penOf(this.#canvas, width, width, Math.max(2, devicePixelRatio));
    this.#paint(pen, this.#side);
    paintCrosshair(pen, this.sides, this.#side, state.hovered, FAINT);
    if (this.#box) paintBox(pen, this.sides, this.#side, this.#box);
    this.#tell();
  }

  // Leaves the pen with its origin at the map's corner.
  #paint(pen, side) {
    const { sides } = this;
    pen.translate(MAP_MARGIN, MARK_STRIP);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.#pixels.canvas, 0, 0, ...sides.map(({ beads, group }) => beads.length / group), 0, 0, side, side);
    paintDots(pen, sides, side, this.#pixels.dots);
    paintMapAxes(pen, sides, side);
    paintMapMarks(pen, sides, side);
    paintCrosshair(pen, sides, side, state.pins, INK);
  }

  #tell() {
    const [x, y] = state.hovered;
    const [across, down] = this.sides;
    if (y === undefined) return byId("map-readout").replaceChildren();
    const count = this.#pixels.counts[Math.floor(down.rank[y] / down.group) * across.cells + Math.floor(across.rank[x] / across.group)];
    const figures = `${short(distance(state.model, x, y))} ${DATA.unit} apart; contacts in this square: ${short(count, 4)}`;
    byId("map-readout").textContent = `${briefLocus(x)} and ${briefLocus(y)}\n${figures}`;
  }

  #save() {
    const { scales, swatches } = this.#pixels;
    const entries = [
      ...scales.flatMap(({ label, colours, ticks }) => [...textEntries(label, SAVED_MAP), ...rampEntries(colours, ticks)]),
      ...swatchEntries([...swatches, ...markSwatches()]),
      ...textEntries(`${captionStart()} Distances are those of model ${state.model.number}.`, SAVED_MAP, `11px ${FONT}`, FAINT),
    ];
    const paint = (pen) => {
      pen.save();
      this.#paint(pen, SAVED_MAP - MAP_MARGIN - MARK_STRIP);
      pen.restore();
    };
    return savePng(pictureWithKey([SAVED_MAP, SAVED_MAP], paint, entries), [DATA.title, "map"]);
  }
}
