// Each cell's quality against its depth.
const QUALITY_PLOTS = {
  expected_error: {
    title: "Expected error",
    label: "Expected error (radii of gyration)",
    caption:
      "How far a typical bead is out of place, as a share of the model's radius of gyration, which is a typical bead's distance from " +
      `the centre. Under ${DATA.goodError} is good, and it should fall as contacts grow. A cell whose findings make its shape wrong ` +
      "has none, so choose cells by their verdict.",
  },
  misfit: {
    title: "Misfit",
    label: "Misfit (1 is usual)",
    caption:
      "How badly a fold of half the contacts predicts the other half, against a sound cell of that depth. About 1 is good. " +
      "From about 2, read the cell's findings: it may be a doublet, or have two copies.",
  },
  cis_share: {
    title: "Contacts within a chromosome",
    label: "Share of the contacts",
    caption: "Sound cells of one kind lie in one band. A cell far below it may have a broken nucleus or many false contacts.",
  },
};

for (const [column, { title, label, caption }] of Object.entries(QUALITY_PLOTS)) {
  const cells = CELLS.filter((cell) => cell[column] !== null && cell.contacts > 0);
  const points = cells.map((cell) => ({
    cell,
    x: cell.contacts,
    y: cell[column],
    colour: OUTCOME_COLOURS[cell.outcome],
    text: `${cell.outcome}\n${counted(cell.contacts, "contact")}; ${short(cell[column], 2)}`,
  }));
  const draw = (holder, width) => {
    if (!points.length) {
      const excuse = CELLS.some(({ link }) => link) ? "No cell has this figure. It needs a single cell, --models 2 or more, and no grave finding." : "No cell was folded.";
      return add(holder, "p", { class: "excuse" }, excuse);
    }
    const y = { label, low: 0, high: 1.05 * points.reduce((most, point) => Math.max(most, point.y), 1) };
    const keys = Object.entries(OUTCOME_COLOURS).filter(([outcome]) => cells.some((cell) => cell.outcome === outcome));
    drawScatter(holder, { title, x: axisAround("Contacts", points.map(({ x }) => x), true), y }, points, keys, width, 260);
  };
  const remark = points.length && points.length < CELLS.length ? `Not drawn, for lack of this figure: ${counted(CELLS.length - points.length, "cell")}` : "";
  filterListeners.push(addFigure(byId("figures"), column, { title, caption, remark }, draw, ["cells", title.toLowerCase()]));
}
