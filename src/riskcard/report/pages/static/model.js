// The page's data, and the card evaluated as core/card.py evaluates it. A blank is null.

const data = JSON.parse(byId("data").textContent);
const { rows, inputs, card } = data;
const UNSEEN = -1;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const place = (cuts, value) => cuts.filter((cut) => value >= cut).length;
const valuesOf = (row) => inputs.map((input) => input.values[row]);
const isCurrent = (row) => row < data.currentCount;
const addressOf = (link) => `#client/${encodeURIComponent(link).replaceAll("%2F", "/")}`;

function readTable({ knots, values, blank, extends: continues, codes, codeValues }, x) {
  if (x === null) return blank;
  if (codes.includes(x)) return codeValues[codes.indexOf(x)];
  if (!knots.length) return values[x] ?? 0;
  if (knots.length === 1) return values[0];
  let left = 0;
  while (left < knots.length - 2 && x >= knots[left + 1]) left++;
  const along = (x - knots[left]) / (knots[left + 1] - knots[left]);
  return values[left] + (continues ? along : Math.min(Math.max(along, 0), 1)) * (values[left + 1] - values[left]);
}

// `valueAt` gives an input's value from its position.
const read = (table, valueAt) => readTable(table, valueAt(table.input));
const inRow = (row) => (j) => inputs[j].values[row];
const factorScore = (factor, valueAt) => sum(factor.tables.map((table) => read(table, valueAt)));
const levelOf = (factor, row) => factor.levels[place(factor.cuts, factorScore(factor, inRow(row)))];
const jointScore = (valueAt) => sum(card.products.map((p) => p.weight * read(p.left, valueAt) * read(p.right, valueAt)));

function riskOf(values) {
  const valueAt = (j) => values[j];
  const logOdds = card.intercept + sum(card.factors.map((factor) => factorScore(factor, valueAt))) + jointScore(valueAt);
  return 1 / (1 + Math.exp(-logOdds));
}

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
  return Boolean(card) && [rows.low[row], rows.high[row]].some((end) => place(data.cuts, end) !== rows.band[row]);
}

// For a client in the lowest band these are what keeps it safe, and no reasons for a risk.
function explanationOf(row) {
  return (rows.reasons?.[row] ?? []).filter((j) => j >= 0).map((j, rank) => ({
    label: inputs[j].label,
    value: showValue(inputs[j], inputs[j].values[row]),
    typical: showValue(inputs[j], inputs[j].typical),
    push: rows.pushes[row][rank],
    partner: inputs[rows.partners[row][rank]],
  }));
}

const reasonsOf = (row) => (rows.band[row] ? explanationOf(row) : []);

function basisOf(row) {
  if (rows.outOfFold[row]) return "out-of-fold";
  if (isCurrent(row)) return "current";
  return rows.outcome[row] === null ? "no outcome" : "not validated";
}
