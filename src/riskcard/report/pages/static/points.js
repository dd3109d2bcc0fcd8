// A points card, added up as core/points.py adds it up.

const pointsCard = card?.points ?? null;
const wholePoints = (points) => String(points).replace("-", "−");

// Ranges or levels come first, then codes, blank and a new level. `size` is how many the first are.
function cellOf({ edges, groups, codes }, x, size) {
  if (x === null) return size + codes.length;
  if (codes.includes(x)) return size + codes.indexOf(x);
  if (!groups.length) return place(edges, x);
  return x === UNSEEN ? size + 1 : x;
}

function pointsOf(own, x) {
  const { groups, edges, points } = own;
  const cell = cellOf(own, x, groups.length ? points.length - 2 : edges.length + 1);
  return points[groups.length && x !== null && x !== UNSEEN ? groups[cell] : cell];
}

const totalOf = (values) => pointsCard.base + sum(pointsCard.inputs.map((own) => pointsOf(own, values[own.input])));
const totalText = (values) => (pointsCard ? `A total of ${wholePoints(totalOf(values))}. ` : "");

function pointsReason(j, row) {
  const own = pointsCard.inputs.find(({ input }) => input === j);
  const wording = own.wordings[cellOf(own, inputs[j].values[row], own.groups.length || own.edges.length + 1)];
  return wording[modelBand(row) ? "reason" : "strength"].slice(0, -1);
}

function pointsPanel(row) {
  const values = valuesOf(row);
  const line = (name, value, points) => [rowHead(name), numberCell(value), numberCell(points)];
  const lines = pointsCard.inputs.map((own) =>
    line(inputs[own.input].label, showValue(inputs[own.input], values[own.input]), wholePoints(pointsOf(own, values[own.input]))));
  if (pointsCard.slope < 0) lines.unshift(line("Base", "", wholePoints(pointsCard.base)));
  lines.push(line(el("b", {}, "Total"), "", el("b", { id: "client-total" }, wholePoints(totalOf(values)))));
  return panel("Points", `More points mean ${pointsCard.slope < 0 ? "less" : "more"} risk.`,
    grid([["Input"], [`This ${ONE}`, "number"], ["Points", "number"]], lines));
}

function pointsReasonPanel(row) {
  const [title, measure, against] = modelBand(row) ? ["Main reasons", pointsCard.slope < 0 ? "Points lost" : "Points added", "best"] : ["What keeps the risk low", pointsCard.slope < 0 ? "Points gained" : "Points spared", "worst"];
  const lines = explanationOf(row).map(({ label, value, push }) =>
    [rowHead(label), numberCell(value), numberCell(String(Math.round(Math.abs(push / pointsCard.slope))))]);
  if (!lines.length) return panel(title, `Every input is at its ${against}.`);
  return panel(title, `Against the ${against} range or level of each input.`,
    grid([["Reason"], [`This ${ONE}`, "number"], [measure, "number"]], lines));
}

byId("print-card")?.addEventListener("click", () => print());
