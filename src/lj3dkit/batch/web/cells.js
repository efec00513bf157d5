// The batch's cells, and the filters that the table and the plots follow.
const FAILED = "failed";
const OUTCOME_COLOURS = { ...DATA.verdictColours, [FAILED]: "#1f2328" };
const CELLS = DATA.columns.cell.map((_, n) => {
  const cell = Object.fromEntries(Object.entries(DATA.columns).map(([name, column]) => [name, column[n]]));
  cell.labels = DATA.labels.map(([, column]) => column[n]);
  cell.outcome = cell.status === FAILED ? FAILED : (cell.verdict ?? "not assessed");
  cell.words = [cell.cell, cell.outcome, cell.reason, cell.findings, ...cell.labels].join("\n").toLowerCase();
  cell.isMatch = true;
  return cell;
});
const filterListeners = [];

function applyFilters() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const [outcome, least] = [byId("outcome").value, +byId("least").value];
  for (const cell of CELLS) {
    cell.isMatch = words.every((word) => cell.words.includes(word)) && (!outcome || cell.outcome === outcome) && cell.contacts >= least;
  }
  const matching = CELLS.filter(({ isMatch }) => isMatch).length;
  byId("matching").textContent = matching < CELLS.length ? `${whole(matching)} of ${counted(CELLS.length, "cell")} match` : "";
  for (const listener of filterListeners) listener();
}

add(byId("outcome"), "option", { value: "" }, "Every verdict");
for (const outcome of Object.keys(OUTCOME_COLOURS)) {
  const count = CELLS.filter((cell) => cell.outcome === outcome).length;
  if (!count) continue;
  add(byId("outcome"), "option", { value: outcome }, outcome);
  add(byId("verdicts"), "b", { style: `color:${OUTCOME_COLOURS[outcome]}` }, `${whole(count)} ${outcome}`);
}
byId("filters").addEventListener("input", perFrame(applyFilters));
