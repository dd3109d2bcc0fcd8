// A client's risk over time, as core/course.py gives it.

function riskBy(risk, time) {
  const odds = (risk / (1 - risk)) * readTable({ knots: data.course.times, values: data.course.odds, codes: [] }, time);
  return 1 - 1 / (1 + odds);
}

function coursePanel(row) {
  const { times, horizon, ticks, title } = data.course;
  const [risk, end] = [Math.min(rows.risk[row], 1 - 1e-9), times.at(-1)];
  const top = [0.04, 0.1, 0.2, 0.5, 1].find((most) => most >= riskBy(Math.max(risk, data.averageRisk), end));
  const moments = Array.from({ length: 61 }, (_, k) => (k * end) / 60);
  const line = (style, of) =>
    svg("polyline", { class: `stroke ${style}`, points: moments.map((time) => `${(100 * time) / end},${100 - (100 * riskBy(of, time)) / top}`).join(" ") });
  const key = (style, name) => el("span", {}, svg("svg", { "aria-hidden": true }, svg("line", { class: `stroke ${style}`, x2: "100%", y1: "50%", y2: "50%" })), name);
  const x = at(horizon / end);
  const chart = svg("svg", { role: "img", "aria-label": "Risk over time" },
    [0, top / 2, top].flatMap((share) => [
      svg("line", { class: "grid", x2: "100%", y1: at(1 - share / top), y2: at(1 - share / top) }),
      svg("text", { class: "left", x: -8, y: at(1 - share / top) }, `${whole(100 * share)}%`),
    ]),
    ticks.map(([time, text]) => svg("text", { class: "below", x: at(time / end), y: "100%", dy: 18 }, text)),
    svg("line", { class: "stroke guide", x1: x, x2: x, y2: "100%" }), svg("text", { class: "below", x, y: -5 }, "Horizon"),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, line("guide", data.averageRisk), line("s0", risk)),
    svg("circle", { class: "dot s0", cx: x, cy: at(1 - risk / top), r: 4.5 }));
  const ahead = rows.ahead?.[row] ?? null;
  const rest = ahead === null ? "" : ` With no event so far, the risk over one more horizon from now is ${percent(ahead)}.`;
  return panel("Risk over time", `The chance of the event by each time.${rest}`,
    el("div", { class: "plot course" }, el("div", { class: "frame" }, chart), el("p", { class: "axis-title across" }, title),
      el("p", { class: "legend" }, key("s0", `This ${ONE}`), key("guide", "At the average risk"))));
}
