// One client's scorecard.

const MOST_CARD_FACTORS = 8;
const MOST_CHANGES = 4;
const rowByLink = new Map(rows.link.map((link, row) => [link, row]));
const at = (share) => `${(100 * share).toFixed(2)}%`;

// Where risks are small the scale stops early, so that the bands stay wide enough to read.
function gauge(row) {
  const top = Math.min(1, Math.max(2 * data.cuts.at(-1), 1.15 * Math.max(rows.risk[row], rows.high?.[row] ?? 0)));
  const x = (risk) => at(risk / top);
  const edges = [0, ...data.cuts, top];
  const zones = data.bands.flatMap(({ name, tone }, k) => {
    const [low, high] = [edges[k], edges[k + 1]];
    const pixels = ((high - low) / top) * Math.min(innerWidth - 60, 900);
    return [
      svg("rect", { class: `zone ${tone}`, x: x(low), width: x(high - low), y: 22, height: 18, rx: 4 }),
      pixels > 40 + 7 * name.length && svg("text", { class: "below", x: x((low + high) / 2), y: 56 }, name),
      k > 0 && pixels > 34 && svg("text", { class: "below", x: x(low), y: 56 }, percent(low)),
    ];
  });
  const span = card && svg("line", { class: "span", x1: x(rows.low[row]), x2: x(rows.high[row]), y1: 31, y2: 31 });
  const [low, high] = card ? [rows.low[row], rows.high[row]] : [];
  const middle = (low + high) / 2 / top;
  const [labelAt, anchor] = middle > 0.8 ? [high, "end"] : middle < 0.2 ? [low, "start"] : [middle * top, "middle"];
  const label = card && svg("text", { class: "end", x: x(labelAt), y: 14, "text-anchor": anchor },
    `${rows.outOfFold[row] ? "Today's model:" : "Plausibly"} ${between(low, high)}`);
  return svg("svg", { class: "gauge", "aria-hidden": true }, zones, span, label, svg("circle", { cx: x(rows.risk[row]), cy: 31, r: 8 }));
}

function basisText(row) {
  const interval = card && `plausibly ${between(rows.low[row], rows.high[row])} (90% interval)`;
  const borderline = isBorderline(row) ? " That spans bands, so the band is borderline." : "";
  const average = data.hasRisk ? ` The average is ${percent(data.averageRisk)}.` : "";
  if (rows.outOfFold[row]) {
    const final = card ? ` Today's model, which has seen it and gives the rest of this card, says ${percent(riskOf(valuesOf(row)))}, ${interval}.` : "";
    return `This figure is from a model that had not seen the outcome.${final}${borderline}${average}`;
  }
  const caution = basisOf(row) === "not validated" ? "This row was not validated, so the figure may flatter the model. " : "";
  return `${caution}${card ? `The risk is ${interval}.` : "This method gives no interval."}${borderline}${average}`;
}

// The bar starts at `zero`, a share of the cell's width.
function pushBar(push, reach, zero = 0.5) {
  const width = (Math.abs(push) / reach) * (push > 0 ? 1 - zero : zero);
  const bar = svg("rect", { class: push > 0 ? "high" : "low", x: at(push > 0 ? zero : zero - width), width: at(width), y: 4, height: 10, rx: 2 });
  return el("td", { class: "push" }, svg("svg", { "aria-hidden": true }, bar, svg("line", { x1: at(zero), x2: at(zero), y2: "100%" })));
}

function factorPanel(row) {
  const found = card.factors.map((factor) => ({ factor, push: factorScore(factor, inRow(row)) }));
  const heavierFirst = (a, b) => !a.factor.spread - !b.factor.spread || Math.abs(b.push) - Math.abs(a.push);
  if (found.length > MOST_FACTOR_COLUMNS) found.sort(heavierFirst);
  const reach = Math.max(1, ...found.map(({ push }) => Math.abs(push)));
  const lines = found.map(({ factor, push }) =>
    [rowHead(factor.label, factor.basis !== "" && el("small", {}, `Judged by experts; ${factor.basis}`)), el("td", {}, levelMark(levelOf(factor, row))), pushBar(push, reach), numberCell(odds(push))]);
  const headings = [["Factor"], ["Level"], ["Lowers · raises", "push"], ["Odds", "number"]];
  const rest = lines.slice(MOST_CARD_FACTORS);
  return panel("Risk factors", `Each factor's push on the odds, against the average ${ONE}.`,
    grid(headings, lines.slice(0, MOST_CARD_FACTORS)),
    rest.length > 0 && el("details", {}, el("summary", {}, `Weaker factors (${rest.length})`), grid(headings, rest)));
}

function reasonPanel(row) {
  const reasons = explanationOf(row);
  const reach = Math.max(1, ...reasons.map(({ push }) => Math.abs(push)));
  const lines = reasons.map(({ label, value, typical, push, context }) => {
    const given = context !== "" && el("small", {}, `${push > 0 ? "raises" : "lowers"} the risk, ${context}`);
    return [rowHead(label, given), numberCell(el("b", {}, value)), numberCell(typical), pushBar(push, reach, push > 0 ? 0.15 : 0.85), numberCell(odds(push))];
  });
  const title = modelBand(row) ? "Main reasons" : "What keeps the risk low";
  if (!lines.length) return panel(title, `No one input stands out from a typical ${ONE}'s.`);
  const headings = [["Reason"], [`This ${ONE}`, "number"], ["Typical", "number"], ["", "push"], ["Odds", "number"]];
  return panel(title, "What each value does to the odds, against the typical value.", grid(headings, lines));
}

function classPanel(row) {
  const lines = data.classes.map((name, k) => [rowHead(name), numberCell(percent(rows.probabilities[row][k]))]);
  return panel("Chance of each class", "", grid([[data.target], ["Probability", "number"]], lines));
}

function inputPanel(row) {
  const lines = inputs.map((input) =>
    [rowHead(input.label), numberCell(el("b", {}, showValue(input, input.values[row]))), numberCell(showValue(input, input.typical))]);
  const headings = [["Input"], [`This ${ONE}`, "number"], ["Typical", "number"]];
  const rest = lines.slice(MOST_CARD_FACTORS);
  return panel("Inputs", `The ${ONE}'s values beside the typical ones.`, grid(headings, lines.slice(0, MOST_CARD_FACTORS)),
    rest.length > 0 && el("details", {}, el("summary", {}, `Other inputs (${rest.length})`), grid(headings, rest)));
}

// Each input's part is the mean of moving it first and moving it last, so the parts add up to the whole change.
function changePanel(row) {
  const [period, then, now, moved, olds, undone] = data.earlier[row];
  const after = valuesOf(row);
  const before = Object.assign([...after], Object.fromEntries(moved.map((j, k) => [j, olds[k]])));
  const swap = (values, j, other) => logOddsOf(values.with(j, other[j])) - logOddsOf(values);
  const whole = card && logOddsOf(after) - logOddsOf(before);
  const slope = Math.abs(whole) > 1e-9 ? (now - then) / whole : now * (1 - now);
  const parts = moved.map((j, k) => ({ j, points: card ? 50 * slope * (swap(before, j, after) - swap(after, j, before)) : 100 * (undone?.[k] ?? 0) }));
  parts.sort((a, b) => Math.abs(b.points) - Math.abs(a.points));
  const signed = (points) => (card || undone) && numberCell(`${points < 0 ? "−" : "+"}${places[1](Math.abs(points))}`);
  const lines = parts.map(({ j, points }) =>
    [rowHead(inputs[j].label), numberCell(showValue(inputs[j], before[j])), numberCell(el("b", {}, showValue(inputs[j], after[j]))), signed(points)]);
  const rest = parts.slice(MOST_CHANGES);
  const hidden = lines.splice(MOST_CHANGES);
  if (rest.length) lines.push([rowHead(`${rest.length} more`), el("td"), el("td"), signed(sum(rest.map(({ points }) => points)))]);
  const trend = `The risk ${now > then ? "rose" : "fell"} from ${riskText(then)} to ${riskText(now)}.${undone ? " Each figure is for that change, given the others, so they need not add up." : ""}`;
  const headings = [["Input"], ["Then", "number"], ["Now", "number"], ...(card || undone ? [["Percentage points", "number"]] : [])];
  return panel(`What changed since ${period ?? "the last review"}`, moved.length ? trend : "No input changed.", moved.length > 0 && grid(headings, lines),
    hidden.length > 0 && el("details", {}, el("summary", {}, `The other changes (${hidden.length})`), grid(headings, hidden)));
}

function historyPanel(row, history) {
  const top = Math.max(data.cuts.at(-1), ...history.map(([, risk]) => risk)) * 1.3;
  const items = history.map(([period, risk, band, outcome, link]) => {
    const here = link === rows.link[row];
    const bar = svg("svg", { role: "img", "aria-label": percent(risk) },
      svg("rect", { class: data.bands[band].tone, x: "28%", width: "44%", y: at(1 - risk / top), height: at(risk / top), rx: 2 }),
      svg("text", { class: "below", x: "50%", y: at(1 - risk / top), dy: -5 }, percent(risk)));
    return el("li", { "aria-current": here || null }, bar,
      link === null || here ? el("span", {}, period) : el("a", { href: addressOf(link) }, period),
      el("small", {}, data.bands[band].name),
      outcome !== null && el("small", {}, `Outcome: ${outcome}`));
  });
  const list = el("div", { class: "scroll" }, el("ol", { class: "history" }, items));
  return panel("History", "Each period, scored by today's model.", list);
}

function clientFacts(row) {
  const value = rows.value?.[row] ?? null;
  return [
    rows.period[row] !== null && `Computed for ${rows.period[row]}`,
    isCurrent(row) && !data.earlier[row] && Object.keys(data.earlier).length > 0 && "New: no earlier row to compare with",
    value !== null && `${data.valueName} ${amount(value)}`,
    value !== null && data.hasRisk && `Value at risk ${amount(atRisk(row))}`,
    rows.owner?.[row] && `Owner: ${rows.owner[row]}`,
    rows.outcome[row] !== null && `${data.target}: ${rows.outcome[row]}`,
  ].filter(Boolean).join(" · ");
}

// Previous and Next follow the list that the reader came from.
const callView = document.querySelector('[data-view="calls"]');
const called = [...(callView?.querySelectorAll("tbody a") ?? [])].map(({ hash }) => rowByLink.get(decodeURIComponent(hash.slice("#client/".length))));
let fromCalls = false;
addEventListener("view-shown", () => {
  if (shownView.dataset.view !== "client") fromCalls = shownView === callView;
});

function linkNeighbours(row) {
  const list = fromCalls ? called : table.chosen;
  const position = list.indexOf(row);
  byId("to-list").hidden = fromCalls;
  byId("to-calls").hidden = !fromCalls;
  for (const [id, step] of [["previous", -1], ["next", 1]]) {
    const neighbour = position < 0 ? undefined : list[position + step];
    if (neighbour === undefined) byId(id).removeAttribute("href");
    else byId(id).href = addressOf(rows.link[neighbour]);
  }
}

function drawClient(row) {
  const [flags, history] = [rows.flags[row], data.history[rows.client[row]]];
  const tag = (text) => [" ", el("span", { class: "tag" }, text)];
  put("client-name", rows.name[row]);
  put("client-facts", clientFacts(row));
  put("client-risk", riskText(rows.risk[row])).dataset.risk = rows.risk[row];
  put("client-band", pill(data.bands[rows.band[row]]), overrideOf(row) && tag("Overridden"), isBorderline(row) && tag("Borderline"), rows.outOfFold[row] > 0 && tag("Held out"));
  put("gauge", data.hasRisk && gauge(row));
  put("client-basis", basisText(row));
  const byModel = `The model says ${data.bands[modelBand(row)].name}, at ${riskText(rows.risk[row])}.`;
  put("client-override", el("span", {}, el("b", {}, `Set to ${data.bands[rows.band[row]].name}: `), overrideOf(row), el("br"), byModel)).hidden = !overrideOf(row);
  put("client-flags", el("span", {}, `Treat with care: ${flags}.`)).hidden = !flags;
  const explanation = rows.reasons ? (pointsCard ? [pointsPanel(row), pointsReasonPanel(row)] : [factorPanel(row), reasonPanel(row)]) : [inputs.length > 0 && inputPanel(row)];
  put("client-panels", explanation, rows.probabilities && classPanel(row), data.course && coursePanel(row), data.earlier[row] && changePanel(row), history && historyPanel(row, history));
  if (rows.reasons) drawWhatIf(row);
  linkNeighbours(row);
}

// Cancelling the event tells views.js that this page has no such client.
addEventListener("open-client", (event) => {
  if (rowByLink.has(event.detail)) drawClient(rowByLink.get(event.detail));
  else event.preventDefault();
});
// On a narrow screen, the latest periods are the ones to see.
addEventListener("view-shown", () => document.querySelector(".history")?.parentNode.scrollTo(1e6, 0));
byId("print").addEventListener("click", () => print());
