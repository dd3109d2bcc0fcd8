// The table of clients: search, filters, sorting and paging.

const PAGE = 100;
const MOST_FACTOR_COLUMNS = 5;
const everyRow = rows.name.map((_, row) => row);
const pastCount = everyRow.length - data.currentCount;
// Letters that no accent makes from a plain one.
const PLAIN = { ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", ŧ: "t", æ: "ae", œ: "oe", ß: "ss", þ: "th" };
const fold = (text) => text.toLowerCase().normalize("NFKD").replace(/[\p{M}\p{P}ʼ`´]/gu, "").replace(/\p{L}/gu, (letter) => PLAIN[letter] ?? letter);
const searchText = everyRow.map((row) => fold(`${rows.name[row]} ${rows.period[row] ?? ""} ${rows.owner?.[row] ?? ""}`));
const byText = new Intl.Collator("en", { numeric: true }).compare;
const byWeight = (card?.factors ?? []).toSorted((a, b) => b.spread - a.spread);
const columnFactors = byWeight.length > MOST_FACTOR_COLUMNS
  ? byWeight.slice(0, MOST_FACTOR_COLUMNS).filter((factor) => factor.spread)
  : card?.factors ?? [];

const atRisk = (row) => (rows.value[row] === null ? null : rows.value[row] * rows.risk[row]);
const orDash = (value, show) => (value === null ? "–" : show(value));
const periodsDiffer = (chosen) => chosen.some((row) => rows.period[row] !== rows.period[chosen[0]]);

// `key` sorts a column; `text` says that it sorts A to Z; `when` hides it unless it tells the rows apart.
const columns = [
  {
    title: capital(ONE), style: "name", text: true, key: (row) => rows.name[row],
    cell: (row) => [
      el("a", { href: addressOf(rows.link[row]) }, rows.name[row]),
      rows.flags[row] && el("small", {}, "Unusual inputs"),
    ],
  },
  {
    title: data.hasRisk ? "Band" : "Decided", style: "band", key: (row) => rows.band[row] + rows.risk[row] / 2,
    cell: (row) => [
      pill(data.bands[rows.band[row]]),
      overrideOf(row) && el("small", {}, `Model: ${data.bands[modelBand(row)].name}`),
      isBorderline(row) && el("span", { class: "borderline", title: "Borderline", role: "img", "aria-label": "borderline" }, "≈"),
    ],
  },
  {
    title: data.hasRisk ? "Risk" : "Probability", style: "risk number", key: (row) => rows.risk[row],
    cell: (row) => [el("b", {}, riskText(rows.risk[row])), !isCurrent(row) && el("small", {}, basisOf(row))],
  },
  rows.value && {
    title: data.hasRisk ? "Value at risk" : data.valueName, style: "at-risk number", labelled: true, first: data.hasRisk,
    key: (row) => (data.hasRisk ? atRisk(row) : rows.value[row]),
    cell(row) { return orDash(this.key(row), amount); },
  },
  rows.time && {
    title: "Period", style: "period", labelled: true, when: periodsDiffer, key: (row) => rows.time[row],
    cell: (row) => rows.period[row] ?? "–",
  },
  {
    title: "Outcome", style: "outcome", labelled: true, text: true, key: (row) => rows.outcome[row],
    when: (chosen) => chosen.some((row) => rows.outcome[row] !== null), cell: (row) => rows.outcome[row] ?? "–",
  },
  ...columnFactors.map((factor) => ({
    title: factor.label, style: "factor", labelled: true, key: (row) => factorScore(factor, inRow(row)),
    cell: (row) => levelMark(levelOf(factor, row)),
  })),
  rows.reasons && {
    title: "Main reason", style: "reason", labelled: true, text: true, key: (row) => overrideOf(row) ?? reasonsOf(row)[0]?.label ?? null,
    cell(row) { return [this.key(row) ?? "–", el("small", {}, overrideOf(row) ? "Overridden" : reasonsOf(row)[0]?.context ?? "")]; },
  },
].filter(Boolean);

const usualColumn = columns.find((column) => column.first) ?? columns[2];

const scopes = [
  data.currentCount && [`Current ${MANY} (${whole(data.currentCount)})`, isCurrent],
  pastCount && [`Past rows (${whole(pastCount)})`, (row) => !isCurrent(row)],
  data.currentCount && pastCount && ["Current, then past", () => true],
].filter(Boolean);

const bandFilters = [
  [data.hasRisk ? "All bands" : "All classes", () => true],
  ...data.bands.map(({ name }, band) => [name, (row) => rows.band[row] === band]).reverse(),
];

const focusFilters = [
  ["No other filter", () => true],
  ["Unusual inputs", (row) => rows.flags[row]],
  ...(rows.override ? [["Overridden", overrideOf]] : []),
  ...(card ? [["Borderline", isBorderline], ["Not borderline", (row) => !isBorderline(row)]] : []),
  ...byWeight.filter((factor) => factor.spread).map((factor) => {
    const worst = factor.levels.at(-1);
    return [`${factor.label}: ${worst.name}`, (row) => levelOf(factor, row) === worst];
  }),
];

const table = { column: null, descending: true, sorted: [], chosen: [], shown: PAGE };

// Current clients stay ahead of past rows, and blanks go last, whichever way the column runs.
function sortBy(column, descending = !column.text) {
  const keys = everyRow.map((row) => column.key(row));
  const compare = column.text ? byText : (a, b) => a - b;
  const order = (a, b) =>
    keys[a] === null || keys[b] === null
      ? (keys[a] === null) - (keys[b] === null)
      : compare(keys[a], keys[b]) * (descending ? -1 : 1);
  Object.assign(table, { column, descending, sorted: everyRow.toSorted((a, b) => isCurrent(b) - isCurrent(a) || order(a, b)) });
  byId("order").selectedIndex = columns.indexOf(column);
  choose();
}

function choose() {
  const picked = (id, choices) => choices[byId(id).selectedIndex][1];
  const [inScope, inBand, inFocus] = [picked("scope", scopes), picked("band-filter", bandFilters), picked("focus-filter", focusFilters)];
  const words = fold(byId("search").value).split(/\s+/);
  const matching = table.sorted.filter((row) => words.every((word) => searchText[row].includes(word)) && inBand(row) && inFocus(row));
  Object.assign(table, { chosen: matching.filter(inScope), matching: matching.length, shown: PAGE });
  const scoped = everyRow.filter(inScope);
  for (const column of columns) column.heading.hidden = !(column.when?.(scoped) ?? true);
  drawTable();
}

function tableRow(row) {
  const cells = columns.filter((column) => !column.heading.hidden).map((column, k) =>
    el(k ? "td" : "th", { class: column.style, scope: k ? null : "row", "data-label": column.labelled && column.title }, column.cell(row)));
  return el("tr", {}, cells);
}

function drawTable() {
  for (const column of columns) {
    if (column !== table.column) column.heading.removeAttribute("aria-sort");
    else column.heading.setAttribute("aria-sort", table.descending ? "descending" : "ascending");
  }
  byId("clients").tBodies[0].replaceChildren(...table.chosen.slice(0, table.shown).map(tableRow));
  drawCount();
}

function drawCount() {
  const { chosen, shown, matching } = table;
  const none = matching ? `None here, but ${whole(matching)} among the other rows.` : `No ${ONE} matches.`;
  put("count", chosen.length ? `Showing ${whole(Math.min(shown, chosen.length))} of ${whole(chosen.length)}` : none);
  byId("more").hidden = shown >= chosen.length;
  dispatchEvent(new Event("table-change"));
}

function showMore() {
  const first = table.shown;
  table.shown += PAGE;
  byId("clients").tBodies[0].append(...table.chosen.slice(first, table.shown).map(tableRow));
  drawCount();
  byId("clients").tBodies[0].rows[first].querySelector("a").focus();
}

function tableKey() {
  const marks = [["high", "Raises the risk"], ["mid", "Near average"], ["low", "Lowers it"]];
  return [
    ...(columnFactors.length ? marks.map(([tone, name]) => levelMark({ tone, name })) : []),
    card && el("span", {}, "≈ Borderline: the interval spans bands"),
    columnFactors.length < byWeight.length && el("span", {}, `Cards show all ${whole(byWeight.length)} factors`),
    rows.outOfFold.includes(1) && el("span", {}, "Held out: scored by a model that had not seen the outcome"),
  ];
}

function startTable() {
  for (const column of columns) {
    const button = el("button", { type: "button" }, column.title);
    button.addEventListener("click", () => sortBy(column, column === table.column ? !table.descending : undefined));
    column.heading = el("th", { scope: "col", class: column.style }, button);
  }
  byId("clients").tHead.append(el("tr", {}, columns.map((column) => column.heading)));
  for (const [id, choices] of [["scope", scopes], ["band-filter", bandFilters], ["focus-filter", focusFilters]]) {
    put(id, choices.map(([name]) => el("option", {}, name))).addEventListener("change", choose);
  }
  put("order", columns.map((column) => el("option", {}, `Sort: ${column.title}`)));
  byId("order").addEventListener("change", ({ target }) => sortBy(columns[target.selectedIndex]));
  byId("search").addEventListener("input", choose);
  byId("more").addEventListener("click", showMore);
  byId("download").addEventListener("click", () => download(table.chosen));
  byId("clients").tBodies[0].addEventListener("click", ({ target }) => {
    if (!target.closest("a") && getSelection().isCollapsed) target.closest("tr").querySelector("a").click();
  });
  put("key", tableKey());
  sortBy(usualColumn);
}

startTable();
