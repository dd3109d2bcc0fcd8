// Bringing the page up to date with the server's view of it, without losing focus or what is being typed.

const sameKind = (a, b) => a.nodeName === b.nodeName && (a.id ?? "") === (b.id ?? "");
const statedChoice = (select) => ([...select.options].find((option) => option.defaultSelected) ?? select.options[0])?.value;

function morphChildren(parent, wanted) {
  const ids = new Set([...wanted.children].map((child) => child.id));
  for (const child of [...parent.children]) if (child.id && !ids.has(child.id)) child.remove();
  let next = parent.firstChild;
  for (const child of [...wanted.childNodes]) {
    let match = next;
    // Moving a node would take the focus from it and reload its frame, so what stands before it goes instead.
    while (match && !sameKind(match, child)) match = match.id || child.nodeType !== Node.ELEMENT_NODE ? null : match.nextSibling;
    if (child.id) match = [...parent.children].find((old) => sameKind(old, child));
    if (!match) {
      parent.insertBefore(child, next);
      continue;
    }
    while (next && next !== match) [next] = [next.nextSibling, next.remove()];
    next = match.nextSibling;
    morph(match, child);
  }
  while (next) [next] = [next.nextSibling, next.remove()];
}

function morph(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
    return;
  }
  // An unsaved edit of the spec's text keeps the revision that it began from, so that it cannot undo another's.
  if (node.localName === "textarea" && node.value !== node.defaultValue && node.value !== wanted.value) {
    node.toggleAttribute("data-behind", node.dataset.revision !== wanted.dataset.revision);
    return;
  }
  const stated = (field) => (field.localName === "select" ? statedChoice(field) : field.defaultValue);
  const isField = node.matches("select, textarea, input[type=text]");
  const [was, now, typed] = isField ? [stated(node), stated(wanted), node.value] : [];
  for (const { name } of [...node.attributes]) {
    if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  if (!node.matches(".embed")) morphChildren(node, wanted);
  if (isField && node.value !== (was === now ? typed : now)) node.value = was === now ? typed : now;
}

// A control that has been sent shows what the server holds, whether it took the value or not.
function settle(control) {
  if (control.localName === "select") control.value = statedChoice(control);
  else if (control.matches("input[type=text]")) control.value = control.defaultValue;
}

// The dashboard and its kin are shown whole. A new one loads unseen, and then takes the old one's place.
function showFrames() {
  for (const holder of document.querySelectorAll(".embed")) {
    const { src, version, title } = holder.dataset;
    const latest = holder.lastElementChild;
    if (!version || latest?.dataset.version === version) continue;
    const place = link.inside ?? holder.firstElementChild?.contentWindow.location.hash ?? "";
    const frame = el("iframe", { src: `${src}?v=${version}${place}`, title, "data-version": version, class: "loading" });
    link.inside = null;
    frame.addEventListener("load", () => {
      if (frame !== holder.lastElementChild) return;
      while (frame.previousSibling) frame.previousSibling.remove();
      // The workbench's own header already has the name.
      for (const part of frame.contentDocument.querySelectorAll(".brand > :not(.meaning)")) part.remove();
      Object.assign(frame.contentDocument.querySelector(".meaning")?.style ?? {}, { border: 0, margin: 0, padding: 0 });
      // A file dropped on a frame would replace it.
      for (const name of ["dragover", "drop"]) frame.contentDocument.addEventListener(name, (event) => event.preventDefault());
      frame.classList.remove("loading");
    });
    holder.append(frame);
  }
}
