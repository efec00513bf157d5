// Puts the report's parts together.
addChainButtons();
const view = new View(showKey);
const contactMap = new ContactMap();
listenToView(view);
listenToControls(view);
listenToFinder();
follow("hovered colouring", showReadout);
follow("marks", () => showMarks(view));
follow("pins marks model colouring", showPins);

for (const [name, chart] of Object.entries(DATA.charts)) {
  const draw = (holder, width) => (chart.excuse ? add(holder, "p", { class: "excuse" }, chart.excuse) : drawChart(holder, chart, width));
  addFigure(byId("figures"), name, chart, draw, [DATA.title, name]);
}
