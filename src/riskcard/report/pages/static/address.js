// The table's search, filters, order and position live in the address, so that Reload, Back and a shared link agree.

const MENUS = { rows: "scope", band: "band-filter", only: "focus-filter" };
const portfolioView = document.querySelector('[data-view="portfolio"]');
const portfolioLinks = [...document.querySelectorAll('a[href="#portfolio"]')];
let restoring = false;

function tableState() {
  const menus = Object.entries(MENUS).map(([key, id]) => [key, byId(id).selectedIndex > 0 && byId(id).value]);
  const state = {
    search: byId("search").value,
    ...Object.fromEntries(menus),
    sort: table.column !== usualColumn && table.column.title,
    reverse: table.descending === Boolean(table.column.text) && 1,
    shown: table.shown > PAGE && table.shown,
    top: Math.round(scrollY),
  };
  return `${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

function writeAddress() {
  if (restoring || portfolioView.hidden || !/^(#portfolio(\?|$)|$)/.test(location.hash)) return;
  const state = tableState();
  const address = `#portfolio${state && `?${state}`}`;
  if (state || location.hash) history.replaceState(null, "", address);
  for (const link of portfolioLinks) link.href = address;
}

function restore(state) {
  const asked = new URLSearchParams(state);
  const unchanged = new URLSearchParams(tableState());
  if ([...unchanged.keys(), ...asked.keys()].every((key) => key === "top" || asked.get(key) === unchanged.get(key))) return;
  restoring = true;
  byId("search").value = asked.get("search") ?? "";
  for (const [key, id] of Object.entries(MENUS)) {
    byId(id).selectedIndex = Math.max(0, [...byId(id).options].findIndex(({ value }) => value === asked.get(key)));
  }
  const column = columns.find(({ title }) => title === asked.get("sort")) ?? usualColumn;
  sortBy(column, Boolean(column.text) === asked.has("reverse"));
  table.shown = Math.max(PAGE, Number(asked.get("shown")) || 0);
  drawTable();
  restoring = false;
}

addEventListener("open-portfolio", ({ detail }) => restore(detail));
// Any other view remembers the list that it was reached from, so that a reload does not lose it.
const remembered = history.state?.list;
if (remembered) {
  restore(remembered);
  for (const link of portfolioLinks) link.href = `#portfolio?${remembered}`;
}
addEventListener("view-shown", () => portfolioView.hidden && history.replaceState({ list: portfolioLinks[0].hash.split("?")[1] }, ""));

addEventListener("table-change", writeAddress);
portfolioView.addEventListener("click", writeAddress, true);
// Browsers limit how often an address may be rewritten.
let settling;
addEventListener("scroll", () => {
  clearTimeout(settling);
  settling = setTimeout(writeAddress, 150);
});
