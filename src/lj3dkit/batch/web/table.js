// The table of cells: sorted by any column, and a page at a time, so that 10,000 cells are as quick as ten.
const PAGE_ROWS = 100;
const byName = new Intl.Collator("en", { numeric: true }).compare;

const figure = (name, title, write) => ({ title, kind: "number", value: (cell) => cell[name], write });
const TABLE_COLUMNS = [
  { title: "Cell", kind: "cell", value: ({ cell }) => cell },
  { title: "Verdict", kind: "outcome", value: ({ outcome }) => Object.keys(OUTCOME_COLOURS).indexOf(outcome) },
  ...DATA.labels.map(([title], n) => ({ title, kind: "label", value: ({ labels }) => labels[n], write: String })),
  figure("contacts", "Contacts", whole),
  figure("cis_share", "Within a chromosome", (share) => `${(100 * share).toFixed(1)}%`),
  figure("resolution", "Resolution", (bases) => (bases < 1e6 ? `${short(bases / 1e3, 6)} kb` : `${short(bases / 1e6, 6)} Mb`)),
  figure("replicate_rmsd", "Replicate RMSD", (value) => value.toFixed(3)),
  figure("expected_error", "Expected error", (value) => value.toFixed(2)),
  figure("misfit", "Misfit", (value) => value.toFixed(2)),
  figure("seconds", "Seconds", (value) => value.toFixed(1)),
].filter(({ value }) => CELLS.some((cell) => value(cell) !== null));
const tableState = { direction: 1, page: 0 }; // and `column`, with the cells in its `order`

// Cells without a value come last in either direction.
function compareCells(first, second) {
  const [a, b] = [first, second].map(tableState.column.value);
  if (a === null || b === null) return (a === null) - (b === null);
  return tableState.direction * (typeof a === "number" && typeof b === "number" ? a - b : byName(a, b));
}

function addRow(parent, cell) {
  const row = add(parent, "tr", { class: cell.status });
  for (const { kind, value, write } of TABLE_COLUMNS) {
    const entry = add(row, "td", { class: kind }, write && value(cell) !== null ? write(value(cell)) : "");
    if (kind === "cell") add(entry, cell.link ? "a" : "span", { href: cell.link }, cell.cell);
    if (kind !== "outcome") continue;
    const isFailed = cell.outcome === FAILED;
    add(entry, isFailed ? "b" : "span", { style: `color:${OUTCOME_COLOURS[cell.outcome]}` }, isFailed ? "Failed" : cell.outcome);
    if (cell.reason) add(entry, "div", { class: "aside" }, cell.reason);
    else if (cell.findings) addFindings(entry, cell.findings);
  }
}

// Each finding is "Name: evidence." The names stand for them until they are opened, or a row would fill the screen.
function addFindings(parent, findings) {
  const details = add(parent, "details", { class: "aside" });
  add(details, "summary", {}, findings.split(". ").flatMap((each) => each.match(/^[A-Z][^:]*(?=: )/) ?? []).join(" · ") || "Findings");
  details.append(findings);
}

function showTable(changes) {
  const { column, direction, page } = Object.assign(tableState, changes);
  if ("column" in changes) tableState.order = [...CELLS].sort(compareCells);
  const cells = tableState.order.filter(({ isMatch }) => isMatch);
  const [first, last] = [page * PAGE_ROWS, Math.min((page + 1) * PAGE_ROWS, cells.length)];
  const body = emptied("rows");
  for (const cell of cells.slice(first, last)) addRow(body, cell);
  byId("rows-shown").textContent = cells.length ? `${whole(first + 1)}–${whole(last)} of ${whole(cells.length)}` : "No cell matches.";
  [byId("earlier").disabled, byId("later").disabled] = [!page, last === cells.length];
  byId("earlier").hidden = byId("later").hidden = cells.length <= PAGE_ROWS;
  for (const each of TABLE_COLUMNS) each.heading.ariaSort = each !== column ? null : direction > 0 ? "ascending" : "descending";
}

for (const column of TABLE_COLUMNS) {
  const click = () => showTable({ column, direction: column === tableState.column ? -tableState.direction : 1, page: 0 });
  column.heading = add(byId("headings"), "th", { class: column.kind, scope: "col" });
  add(column.heading, "button", { click }, column.title);
}
byId("earlier").addEventListener("click", () => showTable({ page: tableState.page - 1 }));
byId("later").addEventListener("click", () => showTable({ page: tableState.page + 1 }));
filterListeners.push(() => showTable({ page: 0 }));
showTable({ column: TABLE_COLUMNS[0] });
