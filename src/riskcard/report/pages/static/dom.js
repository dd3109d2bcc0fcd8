// Building elements. Text only ever becomes text nodes and attribute values, never markup.

const { one: ONE, many: MANY } = document.body.dataset; // what the rows are about, such as patients
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function put(id, ...children) {
  byId(id).replaceChildren();
  return fill(byId(id), {}, children);
}

const pill = ({ name, tone }) => el("span", { class: `pill mark ${tone}` }, name);
const levelMark = ({ name, tone }) => el("span", { class: `level mark ${tone}` }, name);
const rowHead = (...children) => el("th", { scope: "row" }, ...children);
const numberCell = (...children) => el("td", { class: "number" }, ...children);

// Headings are [text, class].
function grid(headings, lines) {
  const head = el("tr", {}, headings.map(([text, style]) => el("th", { class: style }, text)));
  const body = el("tbody", {}, lines.map((cells) => el("tr", {}, cells)));
  return el("div", { class: "scroll" }, el("table", {}, el("thead", {}, head), body));
}

function panel(title, caption, ...children) {
  return el("div", { class: "panel" }, el("h3", {}, title), el("p", { class: "caption" }, caption), ...children);
}
