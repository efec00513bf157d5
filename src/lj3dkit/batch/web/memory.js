// Keeps the filters and the table's order while the reader visits a cell and comes back.
// This comes last: a browser that forbids storage stops here, with the page complete.
const FILTER_BOXES = ["search", "outcome", "least"].map(byId);
const remembered = JSON.parse(sessionStorage.getItem(location.pathname));

if (remembered) {
  const { filters, title, direction } = remembered;
  FILTER_BOXES.forEach((box, n) => (box.value = filters[n]));
  if (filters.some(Boolean)) applyFilters();
  showTable({ column: TABLE_COLUMNS.find((column) => column.title === title) ?? TABLE_COLUMNS[0], direction });
}

addEventListener("pagehide", () => {
  const { column: { title }, direction } = tableState;
  sessionStorage.setItem(location.pathname, JSON.stringify({ filters: FILTER_BOXES.map(({ value }) => value), title, direction }));
});
