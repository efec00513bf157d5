// The 3D view: keeps the tubes and the overlay in step with the reader's choices and the camera.
const TUBE_RADIUS = 0.32; // in bond lengths
const REST = 150; // milliseconds without movement, after which the view is drawn sharply

class View {
  camera = new Camera();
  #element = byId("view");
  #isStale = { beads: true, pieces: true, colours: true, tubes: true };
  #isMoving = false;
  #resting;
  #request = perFrame(() => this.#draw());

  constructor(onDrawn) {
    this.onDrawn = onDrawn;
    const canvas = byId("tubes");
    const start = () => {
      const gl = canvas.getContext("webgl2", { antialias: false, alpha: false, depth: false });
      this.tubes = gl && new Tubes(gl);
      byId("no-view").hidden = Boolean(gl);
      this.#refresh("pieces", "colours");
    };
    start();
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault()); // asks for it back
    canvas.addEventListener("webglcontextrestored", start);
    this.#measure();
    new ResizeObserver(() => this.#measure()).observe(this.#element);
    follow("model chains showsOthers showsUnmapped", () => this.#refresh("beads", "pieces"));
    follow("slice marks showsRejected", () => this.#refresh("pieces"));
    follow("colouring chains marks fades", () => this.#refresh("colours"));
    follow("tube", () => this.#refresh());
    follow("chains showsOthers showsUnmapped", () => this.fit());
    follow("pins hovered", this.#request);
  }

  fit() {
    const { chosen, others } = beadsToShow();
    this.camera.fit(state.model, [...chosen, ...others]);
    this.#isFitted = true;
    this.#refresh("pieces");
  }

  #isFitted = false; // and not moved since, so that a new size of window may fit it again

  // After the camera was changed.
  moved() {
    [this.#isMoving, this.#isFitted] = [true, false];
    clearTimeout(this.#resting);
    this.#resting = setTimeout(() => {
      this.#isMoving = false;
      this.#refresh();
    }, REST);
    this.#refresh(...(state.slice?.axis === "view" ? ["pieces"] : []));
  }

  beadAt(place, slack) {
    return this.tubes?.density ? this.tubes.beadAt(place, slack) : null;
  }

  // Paints the present view with a pen whose CSS pixels are `density` real ones.
  paint(pen, density) {
    this.#prepare();
    this.#drawTubes(density);
    pen.drawImage(byId("tubes"), 0, 0, ...this.camera.size);
    drawOverlay(pen, this);
    this.#refresh();
  }

  #measure() {
    const size = [this.#element.clientWidth || 1, this.#element.clientHeight || 1];
    if (String(size) === String(this.camera.size)) return;
    this.camera.size = size;
    if (this.#isFitted) this.fit();
    this.#refresh();
  }

  #refresh(...parts) {
    for (const part of [...parts, "tubes"]) this.#isStale[part] = true;
    this.#element.setAttribute("aria-busy", true);
    this.#request();
  }

  #prepare() {
    const stale = this.#isStale;
    if (stale.beads) {
      this.beads = beadsToShow();
      this.ball = ballAround([...this.beads.chosen, ...this.beads.others]);
    }
    const marks = (stale.pieces || stale.colours) && markOfBeads();
    if (stale.pieces) {
      const [others, chosen] = [this.beads.others, this.beads.chosen].map((beads) => inSlice(beads, this.camera, this.ball));
      this.inView = chosen;
      this.rejected = state.showsRejected ? rejectedInView(chosen) : { count: 0, lines: [] };
      const allMarked = beadsWhere((bead) => marks[bead]);
      const marked = markable(allMarked, this.camera, this.ball);
      [this.names, this.marksLeftOut] = [namesOfMarks(marked), allMarked.length - marked.length];
      const parts = partsFor(chosen.length + marked.length / 2);
      this.tubes?.setPieces([piecesThrough(others, 1), piecesThrough(chosen, parts), piecesThrough(marked, parts)]);
      this.markedCount = marked.length;
    }
    if (stale.colours) this.tubes?.setColours(beadColours(marks));
    if (stale.pieces || stale.colours) this.onDrawn(this);
    stale.beads = stale.pieces = stale.colours = false;
  }

  #drawTubes(density) {
    const pixel = 1 / this.camera.scale;
    const thinnest = (BEADS.count < 1000 ? 2.5 : 0.6) * pixel; // a few collapsed chains far apart must still show
    const radius = state.tube * Math.max(Math.min(TUBE_RADIUS * DATA.bond, this.ball.radius / 45), thinnest);
    const marked = Math.max(1.5 * radius, (this.markedCount < 30 ? 6.5 : this.markedCount < 200 ? 4 : 2) * pixel);
    this.tubes?.draw(this.camera, density, this.ball, [radius, radius, marked]);
  }

  #draw() {
    this.#prepare();
    if (this.#isStale.tubes) this.#drawTubes(this.#isMoving ? 1 : Math.max(2, devicePixelRatio));
    this.#isStale.tubes = false;
    const pen = penOf(byId("overlay"), ...this.camera.size, devicePixelRatio);
    drawOverlay(pen, this);
    for (const bead of state.hovered) ring(pen, this.camera.project(pointOf(state.model, bead)), 7, FAINT);
    this.#element.setAttribute("aria-busy", this.#isMoving);
  }
}
