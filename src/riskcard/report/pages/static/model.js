// The page's data, and the card evaluated as core/card.py evaluates it. A blank is null.

const data = JSON.parse(byId("data").textContent);
const { rows, inputs, card } = data;
const UNSEEN = -1;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const place = (cuts, value) => cuts.filter((cut) => value >= cut).length;
const amount = (value, [before, scale, after] = data.valueAffixes) => `${value < 0 ? "-" : ""}${before}${compact(Math.abs(value * scale))}${after}`;
const valuesOf = (row) => inputs.map((input) => input.values[row]);
const isCurrent = (row) => row < data.currentCount;
const modelBand = (row) => (rows.modelBand ?? rows.band)[row];
const overrideOf = (row) => rows.override?.[row] ?? null;
const addressOf = (link) => `#client/${encodeURIComponent(link).replaceAll("%2F", "/")}`;

function readTable({ knots, values, blank, unseen, stepped, extends: continues, codes, codeValues }, x) {
  if (x === null) return blank;
  if (codes.includes(x)) return codeValues[codes.indexOf(x)];
  if (!knots.length) return values[x] ?? unseen;
  if (stepped) return values[place(knots.slice(1), x)];
  if (knots.length === 1) return values[0];
  let left = 0;
  while (left < knots.length - 2 && x >= knots[left + 1]) left++;
  const along = (x - knots[left]) / (knots[left + 1] - knots[left]);
  return values[left] + (continues ? along : Math.min(Math.max(along, 0), 1)) * (values[left + 1] - values[left]);
}

// `valueAt` gives an input's value from its position.
const read = (table, valueAt) => readTable(table, valueAt(table.input));
const inRow = (row) => (j) => inputs[j].values[row];
const jointScore = (layers, valueAt) => sum(layers.map((p) => p.weight * read(p.left, valueAt) * read(p.right, valueAt)));
// With its share of each interaction that its inputs take part in.
const factorScore = ({ tables, shares }, valueAt) =>
  sum(tables.map((table) => read(table, valueAt))) + sum(shares.map(([k, share]) => share * jointScore(card.products[k], valueAt)));
const levelOf = (factor, row) => factor.levels[place(factor.cuts, factorScore(factor, inRow(row)))];
const logOddsOf = (values) => (card.points
  ? card.points.intercept + card.points.slope * totalOf(values)
  : card.intercept + sum(card.factors.map((factor) => factorScore(factor, (j) => values[j]))));
const riskOf = (values) => 1 / (1 + Math.exp(-logOddsOf(values)));

function flagsOf(values) {
  const broken = ({ input, kind, plausible: [low, high] }) => {
    const x = values[input];
    if (x === null) return kind === "blank";
    return kind === "unseen" ? x === UNSEEN : kind === "range" && !inputs[input].codes.includes(x) && (x < low || x > high);
  };
  return data.flagRules.filter(broken).map((rule) => rule.text).join("; ");
}

// Rounding must not carry a risk over a cut, where it would seem to be in the wrong band.
function riskText(risk) {
  const crosses = data.hasRisk && place(data.cuts, parseFloat(percent(risk)) / 100 + 1e-12) > place(data.cuts, risk);
  return crosses ? `${Math.floor(risk * (risk < 0.1 ? 1e4 : 1e3)) / (risk < 0.1 ? 100 : 10)}%` : percent(risk);
}

function isBorderline(row) {
  return Boolean(card) && !overrideOf(row) && [rows.low[row], rows.high[row]].some((end) => place(data.cuts, end) !== rows.band[row]);
}

function reasonName(input, value) {
  const plain = !input.sides || value === null || input.codes.includes(value);
  if (!plain && input.changeOf && value && value > 0 === value > input.typical) return `${value > 0 ? "Rising" : "Falling"} ${input.changeOf}`;
  return plain ? `${input.label}: ${showValue(input, value)}` : `${capital(input.sides[Number(value > input.typical)])} ${input.name}`;
}

const contextOf = (partner, row) => (partner ? `with ${partner.name} at ${showValue(partner, partner.values[row])}` : "");

// For a client in the lowest band these are what keeps it safe, and no reasons for a risk.
function explanationOf(row) {
  return (rows.reasons?.[row] ?? []).filter((j) => j >= 0).map((j, rank) => ({
    label: card.points ? pointsReason(j, row) : reasonName(inputs[j], inputs[j].values[row]),
    value: showValue(inputs[j], inputs[j].values[row]),
    typical: showValue(inputs[j], inputs[j].typical),
    push: rows.pushes[row][rank],
    context: contextOf(inputs[rows.partners[row][rank]], row),
  }));
}

const reasonsOf = (row) => (modelBand(row) ? explanationOf(row) : []);

function basisOf(row) {
  if (rows.outOfFold[row]) return "held out";
  if (isCurrent(row)) return "current";
  return rows.outcome[row] === null ? "no outcome" : "not validated";
}
