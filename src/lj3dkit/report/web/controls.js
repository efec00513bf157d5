// The menus, sliders and tick boxes around the 3D view.
function stepModel(by) {
  choose({ model: MODELS.at((MODELS.indexOf(state.model) + by) % MODELS.length) });
}

function listenToColouring() {
  const [menu, groups] = [byId("colouring"), new Map()];
  for (const { name, label, group } of COLOURINGS.values()) {
    if (!groups.has(group)) groups.set(group, add(menu, "optgroup", { label: group }));
    add(groups.get(group), "option", { value: name }, label);
  }
  const more = add(menu, "optgroup", { label: "More, with lj3dkit report" });
  add(more, "option", { disabled: "" }, "--track FILE");
  for (const name of DATA.untried) add(more, "option", { disabled: "" }, `--feature ${name}`);
  menu.value = state.colouring.name;
  menu.addEventListener("change", () => choose({ colouring: COLOURINGS.get(menu.value) }));
}

function listenToSlice(view) {
  const [menu, depth, thickness] = ["slice", "depth", "thickness"].map(byId);
  const axis = () => (menu.value === "view" ? "view" : +menu.value);
  const cut = () => choose({ slice: menu.value ? { axis: axis(), depth: +depth.value, thickness: +thickness.value } : null });
  for (const slider of [depth, thickness]) slider.addEventListener("input", cut);
  menu.addEventListener("change", () => {
    cut();
    if (!menu.value || axis() === "view") return;
    view.camera.axes = [1, 2, 0].map((step) => [0, 1, 2].map((each) => +(each === (axis() + step) % 3)));
    view.fit();
  });
  follow("slice", () => {
    menu.value = state.slice?.axis ?? "";
    byId("slab").hidden = !state.slice;
    if (state.slice) [depth.value, thickness.value] = [state.slice.depth, state.slice.thickness];
  });
}

function listenToDoubt() {
  byId("replicates-control").hidden = MODELS.length < 2;
  byId("previous").addEventListener("click", () => stepModel(-1));
  byId("next").addEventListener("click", () => stepModel(1));
  follow("model", () => {
    const { number } = state.model;
    const held = MODELS.length < DATA.modelCount ? `; ${MODELS.length} are in this page` : "";
    byId("model").textContent = `Model ${number} of ${DATA.modelCount}${number === DATA.selected ? " (selected)" : ""}${held}`;
  });
  follow("model showsRejected", () => {
    const note = emptied("rejected-note");
    if (!state.showsRejected) return;
    const judged = CONTACTS.count.reduce((sum, count) => sum + (count >= CONTACTS.leastJudged), 0);
    const share = `${short((100 * rejectedBy(state.model).length) / (judged || 1), 2)}%`;
    note.textContent = DATA.isConsensus
      ? `${share} of the tenth of pairs that meet most often lie farther apart than the median pair. A good fit has next to none.`
      : `${share} of the bead pairs with a contact lie over three times as far apart as beads that touch. A few percent, scattered, ` +
        "are usual: they are mostly false contacts. Bundles of lines show where the model is in doubt.";
  });
}

function listenToControls(view) {
  listenToColouring();
  listenToSlice(view);
  listenToDoubt();
  const boxes = { others: "showsOthers", unmapped: "showsUnmapped", rejected: "showsRejected", fades: "fades" };
  for (const [id, name] of Object.entries(boxes)) {
    byId(id).checked = state[name];
    byId(id).addEventListener("change", () => choose({ [name]: byId(id).checked }));
  }
  byId("unmapped").parentElement.hidden = !BEADS.isUnmapped.includes(1);
  byId("tube").addEventListener("input", () => choose({ tube: +byId("tube").value }));
  byId("save").addEventListener("click", () => saveView(view));
  byId("enlarge").hidden = !document.fullscreenEnabled;
  byId("enlarge").addEventListener("click", () => (document.fullscreenElement ? document.exitFullscreen() : byId("stage").requestFullscreen()));
}
