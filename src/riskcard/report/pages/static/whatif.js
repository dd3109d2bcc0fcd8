// Changing a client's inputs and watching today's model's risk move.

const trial = { row: null, values: [], levers: [] };

// What the box beside a slider counts in.
function boxUnit({ unit, slider }) {
  if (unit !== "duration") return { scale: { date: DAY, "%": 100 }[unit] ?? 1, name: unit === "date" ? "" : unit };
  return slider[1] >= 4 ? { scale: 1, name: "days" } : slider[1] >= 1 / 8 ? { scale: 24, name: "hours" } : { scale: 1440, name: "minutes" };
}

// 7,5 and 1,200 and 5% as their writer means them; NaN for anything else.
function typedNumber(text, input) {
  const [low, high] = input.slider;
  const limit = input.limits.find(([spelling]) => spelling.replaceAll(" ", "") === text.replaceAll(" ", ""));
  const [, sign, digits, percentSign] = text.replace(input.unit === "%" ? "" : input.unit, "").replace(/[\s'’]/g, "").match(/^([-−+]?)([\d.,]*\d[.,]?)(%?)$/) ?? [];
  if (limit || !digits) return limit?.[1] ?? NaN;
  const scale = percentSign && Math.max(-low, high) <= 2 ? 100 : boxUnit(input).scale;
  const readings = [[".", ","], [",", "."]]
    .filter(([point, group]) => new RegExp(`^([1-9]\\d{0,2}([${group}]\\d{3})+|\\d*)([${point}]\\d*)?$`).test(digits))
    .map(([point, group]) => ((sign && sign !== "+" ? -1 : 1) * Number(digits.replaceAll(group, "").replace(point, "."))) / scale);
  const outside = (value) => Math.max(low - value, value - high, 0) / (Math.abs(value) + Math.abs(high) || 1);
  return readings.toSorted((a, b) => outside(a) - outside(b))[0] ?? NaN;
}

function numberControls(j, change) {
  const [low, high, step] = inputs[j].slider;
  const actual = inputs[j].values[trial.row];
  const real = actual === null || inputs[j].codes.includes(actual) ? low : actual;
  const onStep = (value, round) => Number((round(value / step) * step).toPrecision(12));
  const slider = el("input", {
    type: "range", step, min: onStep(Math.min(low, real), Math.floor), max: onStep(Math.max(high, real), Math.ceil),
    "aria-label": `${inputs[j].label} slider`,
  });
  const [dated, unit] = [inputs[j].unit === "date", boxUnit(inputs[j]).scale];
  const box = el("input", { type: dated ? "date" : "text", inputmode: dated ? null : "decimal", autocomplete: "off", id: `input-${j}`, placeholder: "blank" });
  const show = (value) => {
    if (dated) box.valueAsNumber = (value ?? NaN) * unit;
    else box.value = value === null ? "" : Number((value * unit).toPrecision(unit === 1 ? 15 : 6));
    box.ariaInvalid = null;
    slider.value = value ?? inputs[j].typical;
  };
  slider.addEventListener("input", () => {
    show(slider.valueAsNumber);
    change(slider.valueAsNumber);
  });
  const typed = () => {
    const value = box.value.trim() === "" ? null : dated ? box.valueAsNumber / unit : typedNumber(box.value, inputs[j]);
    box.ariaInvalid = Number.isNaN(value) ? "true" : null;
    if (!Number.isNaN(value)) slider.value = value ?? inputs[j].typical;
    change(value);
  };
  // Clearing one part of a date empties its value, with no input event in some browsers.
  for (const event of dated ? ["input", "keyup"] : ["input"]) box.addEventListener(event, ({ key }) => (!key || !box.value) && typed());
  return { nodes: [slider, box], show };
}

function levelControls(j, change) {
  const codes = [...inputs[j].levels.keys(), ...(inputs[j].values[trial.row] === UNSEEN ? [UNSEEN] : []), null];
  const menu = el("select", { id: `input-${j}` }, codes.map((code) => el("option", {}, showValue(inputs[j], code))));
  menu.addEventListener("change", () => change(codes[menu.selectedIndex]));
  return { nodes: [menu], show: (value) => (menu.selectedIndex = codes.indexOf(value)) };
}

function factsOf(input) {
  const before = input.earlier === null ? undefined : inputs[input.earlier].values[trial.row];
  const level = input.levels.length && before !== null ? input.meanings.indexOf(before) : before;
  const earlier = before === undefined ? [] : [before === null ? "no earlier value" : `earlier ${showValue(input, level)}`];
  return [`Actual ${showValue(input, input.values[trial.row])}`, ...earlier, `typical ${showValue(input, input.typical)}`].join(" · ");
}

// It has no control of its own, and follows its sources.
function derivedRow(j) {
  const output = el("output", { id: `input-${j}` });
  const label = el("label", { for: `input-${j}` }, inputs[j].label, el("small", {}, factsOf(inputs[j])));
  const node = el("div", { class: "lever" }, label, el("small", {}, inputs[j].formula), output);
  return { j, node, show: (value) => (output.value = showValue(inputs[j], value)) };
}

function lever(j) {
  const input = inputs[j];
  if (input.formula) return derivedRow(j);
  const { nodes, show } = (input.levels.length ? levelControls : numberControls)(j, (value) => {
    trial.values[j] = input.blankCodes.includes(value) ? null : value;
    trial.values = settled(trial.values, j);
    for (const other of trial.levers) if (input.moves.includes(other.j)) other.show(trial.values[other.j]);
    drawResult();
  });
  const unit = boxUnit(input).name;
  const label = el("label", { for: `input-${j}` }, input.label + (unit && ` (${unit})`), el("small", {}, factsOf(input)));
  return { j, show, node: el("div", { class: "lever" }, label, nodes) };
}

function drawResult() {
  const real = valuesOf(trial.row);
  const unread = trial.values.findIndex(Number.isNaN);
  if (unread >= 0) {
    delete put("what-if-risk", "–").dataset.risk;
    put("what-if-band");
    put("what-if-flags").hidden = true;
    return put("what-if-shift", `${inputs[unread].label} is not a number.`);
  }
  const [risk, before] = [riskOf(trial.values), riskOf(real)];
  for (const { j, node } of trial.levers) node.classList.toggle("changed", trial.values[j] !== real[j]);
  put("what-if-risk", riskText(risk)).dataset.risk = risk;
  put("what-if-band", pill(data.bands[place(data.cuts, risk)]));
  const whose = rows.outOfFold[trial.row] ? "today's model's " : "";
  const shift = `${risk < before ? "Down" : "Up"} from ${whose}${riskText(before)}.`;
  put("what-if-shift", totalText(trial.values), risk === before ? `Change an input to move it from ${whose}${riskText(before)}.` : shift);
  const untried = inputs.filter(({ levels, codes, range: [low, high] }, j) =>
    !levels.length && ![null, real[j], ...codes].includes(trial.values[j]) && (trial.values[j] < low || trial.values[j] > high));
  const flags = flagsOf(trial.values) || untried.map(({ name }) => `no past ${ONE} had such a value of ${name}`).join("; ");
  put("what-if-flags", el("span", {}, `Treat with care: ${flags}.`)).hidden = !flags;
}

function tryValues(values) {
  trial.values = [...values];
  for (const { j, show } of trial.levers) show(values[j]);
  drawResult();
}

function drawSuggestion(row) {
  const [real, changes] = [valuesOf(row), rows.changes?.[row] ?? []];
  const changed = Object.assign([...real], Object.fromEntries(changes));
  const [from, to] = [real, changed].map((values) => place(data.cuts, riskOf(values)));
  const say = (...children) => put("suggestion", el("h3", {}, "Smallest change that lowers the band"), ...children);
  const caption = (text) => el("p", { class: "caption" }, text);
  byId("suggestion").classList.toggle("idle", !changes.length);
  if (!data.actionable.length) return say(caption("List the inputs you can influence as “actionable” in the spec to get a suggestion here."));
  if (!from) return say(caption(`The final model already puts this ${ONE} in the lowest band.`));
  if (!changes.length) return say(caption("No change to the actionable inputs was found that lowers this risk."));
  const lines = changes.map(([j, value]) =>
    [rowHead(inputs[j].label), numberCell(showValue(inputs[j], real[j])), numberCell(el("b", {}, showValue(inputs[j], value)))]);
  const outcome = to < from
    ? `From ${data.bands[from].name} to ${data.bands[to].name}, at ${riskText(riskOf(changed))}.`
    : `None was found within the training range. These inputs bring the risk down only to ${riskText(riskOf(changed))}.`;
  const button = el("button", { type: "button" }, "Try this change");
  button.addEventListener("click", () => tryValues(changed));
  say(caption(`${outcome} This is association, not cause.`), grid([["Input"], ["From", "number"], ["To", "number"]], lines), button);
}

function drawWhatIf(row) {
  trial.row = row;
  const explained = rows.reasons[row].filter((j) => j >= 0);
  const settable = [...inputs.keys()].filter((j) => !inputs[j].formula);
  const sourcesOf = (j) => (inputs[j].formula ? settable.filter((k) => inputs[k].moves.includes(j)) : [j]);
  const chosen = [data.actionable, explained.flatMap(sourcesOf), settable.slice(0, 4)].find((list) => list.length);
  // A derived input stands below the last of its sources.
  const withDerived = (list) => [...new Set([...new Set(list)].flatMap((j) => [j, ...inputs[j].moves]).reverse())].reverse();
  const first = withDerived(chosen);
  const later = withDerived(settable.filter((j) => !first.includes(j))).filter((j) => !first.includes(j));
  const [main, rest] = [first, later].map((list) => list.map(lever));
  trial.levers = [...main, ...rest];
  const others = el("details", {}, el("summary", {}, `Other inputs (${rest.length})`), rest.map(({ node }) => node));
  put("levers", main.map(({ node }) => node), rest.length > 0 && others);
  tryValues(valuesOf(row));
  drawSuggestion(row);
}

byId("reset")?.addEventListener("click", () => tryValues(valuesOf(trial.row)));
