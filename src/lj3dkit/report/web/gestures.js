// Mouse, touch and keyboard in the 3D view. The plain wheel and an upright swipe are left to scroll the page.
const CLICK_SLACK = 5; // pixels that a pointer may stray and still click
const KEY_TURN = Math.PI / 18;
const ZOOM_STEP = 1.25;

function listenToView(view) {
  const [element, { camera }] = [byId("view"), view];
  const pointers = new Map();
  let drag = null; // { start, kind, hasMoved }

  const middleAndGap = () => {
    const [a, b] = pointers.values();
    return [mixed(a, 0.5, b, 0.5), Math.hypot(...mixed(a, 1, b, -1)) || 1];
  };

  element.addEventListener("pointerdown", (event) => {
    if (event.target.closest("button")) return;
    element.setPointerCapture(event.pointerId);
    byId("hint").hidden = true;
    pointers.set(event.pointerId, within(element, event));
    const kind = event.shiftKey ? "box" : event.button || event.ctrlKey || event.metaKey ? "pan" : "turn";
    drag = { start: within(element, event), kind: pointers.size > 1 ? "pinch" : kind, hasMoved: pointers.size > 1 };
  });

  element.addEventListener("pointermove", (event) => {
    const place = within(element, event);
    if (!pointers.has(event.pointerId)) return hover(event.target.closest("button") ? null : place);
    drag.hasMoved ||= Math.hypot(...mixed(place, 1, drag.start, -1)) > CLICK_SLACK;
    if (!drag.hasMoved) return;
    const [step, before] = [mixed(place, 1, pointers.get(event.pointerId), -1), pointers.size > 1 && middleAndGap()];
    pointers.set(event.pointerId, place);
    if (drag.kind === "box") return showBox(drag.start, place);
    if (before) {
      const [middle, gap] = middleAndGap();
      camera.pan(...mixed(middle, 1, before[0], -1));
      camera.zoom(gap / before[1], middle);
    } else if (drag.kind === "pan") camera.pan(...step);
    else if (drag.kind === "turn") camera.turn(...step.map((pixels) => (4 * pixels) / Math.min(...camera.size)));
    view.moved();
  });

  element.addEventListener("pointerup", (event) => {
    if (!pointers.delete(event.pointerId)) return;
    byId("box").hidden = true;
    const place = within(element, event);
    if (drag.hasMoved) return drag.kind === "box" && markBox(drag.start, place);
    const bead = event.button ? null : view.beadAt(place, event.pointerType === "touch" ? 12 : 4);
    if (bead !== null) togglePin(bead);
  });

  // The browser has taken a swipe for scrolling.
  element.addEventListener("pointercancel", (event) => {
    pointers.delete(event.pointerId);
    byId("box").hidden = true;
  });
  element.addEventListener("pointerleave", () => hover(null));
  element.addEventListener("contextmenu", (event) => event.preventDefault());
  element.addEventListener("touchmove", (event) => event.touches.length > 1 && event.cancelable && event.preventDefault(), { passive: false });

  let hinting;
  const onWheel = (event) => {
    if (!(event.ctrlKey || event.metaKey || document.fullscreenElement)) {
      clearTimeout(hinting);
      byId("hint").hidden = false;
      hinting = setTimeout(() => (byId("hint").hidden = true), 2000);
      return;
    }
    event.preventDefault();
    byId("hint").hidden = true;
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1); // a trackpad's pinch comes as many small steps
    camera.zoom(Math.exp(-0.01 * clamp(pixels, -25, 25)), within(element, event));
    view.moved();
  };
  element.addEventListener("wheel", onWheel, { passive: false });

  const zoom = (factor) => {
    camera.zoom(factor);
    view.moved();
  };
  const reset = () => {
    camera.axes = DATA.facing;
    view.fit();
  };
  byId("zoom-in").addEventListener("click", () => zoom(ZOOM_STEP));
  byId("zoom-out").addEventListener("click", () => zoom(1 / ZOOM_STEP));
  byId("reset").addEventListener("click", reset);

  element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const actions = {
      "+": () => zoom(ZOOM_STEP),
      "=": () => zoom(ZOOM_STEP),
      "-": () => zoom(1 / ZOOM_STEP),
      0: reset,
      ",": () => stepModel(-1),
      ".": () => stepModel(1),
      Escape: () => choose({ marks: [], pins: [] }),
    };
    if (arrow) {
      if (event.shiftKey) camera.pan(...arrow.map((way) => 30 * way));
      else camera.turn(...arrow.map((way) => KEY_TURN * way));
      view.moved();
    } else if (event.key in actions) actions[event.key]();
    else return;
    event.preventDefault();
  });

  function hover(place) {
    const bead = place && view.beadAt(place, 3);
    if (bead !== (state.hovered[0] ?? null)) choose({ hovered: bead === null ? [] : [bead] });
  }

  function showBox(from, to) {
    const [left, top] = [0, 1].map((axis) => `${Math.min(from[axis], to[axis])}px`);
    const [width, height] = [0, 1].map((axis) => `${Math.abs(from[axis] - to[axis])}px`);
    Object.assign(byId("box").style, { left, top, width, height });
    byId("box").hidden = false;
  }

  function markBox(from, to) {
    const isInside = (bead) => camera.project(pointOf(state.model, bead)).every((at, axis) => (at - from[axis]) * (at - to[axis]) <= 0);
    const places = placesOf(view.inView.filter(isInside));
    mark("box", ...(places.length ? [{ label: "Boxed in the 3D view", places }] : []));
  }
}
