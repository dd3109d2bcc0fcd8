// From clicks, keys and drags to actions. The templates say which, in data-act and data-with.

const given = (node) => JSON.parse(node.dataset.with ?? "{}");
const refused = () => byId("refusal").childElementCount > 0;

function formFields(form) {
  const data = new FormData(form);
  const isList = (name) => form.querySelector("[type=checkbox]")?.name === name;
  const fields = Object.fromEntries([...data.keys()].map((name) => [name, isList(name) ? data.getAll(name) : data.get(name)]));
  const wrapper = form.dataset.act === "set" ? "values" : form.dataset.as;
  return { ...given(form), ...(wrapper ? { [wrapper]: fields } : fields) };
}

async function submit(form, button) {
  const [before, typed] = [link.revision, JSON.stringify(formFields(form))];
  const dialog = form.closest("dialog");
  dialog?.close();
  await send(form.dataset.act, JSON.parse(typed), form.querySelector("textarea")?.dataset.revision);
  // If the fields differ by now, the server's own spelling has come, or the typing has gone on.
  if (typed === JSON.stringify(formFields(form))) {
    if ("live" in form.dataset) [...form.elements].forEach(settle);
    else if (!refused() && ("clear" in form.dataset || form.dataset.act === "set")) form.reset();
  }
  if (button?.dataset.then && !refused()) {
    const frame = link.revision === before && document.querySelector(".embed[data-version] iframe:last-child");
    if (frame) frame.contentWindow.location.replace(new URL(button.dataset.then, frame.src));
    else link.inside = button.dataset.then;
  }
}

function openFactorDialog(input) {
  const dialog = byId("factor-dialog");
  dialog.querySelector("form").reset();
  for (const box of dialog.querySelectorAll("[type=checkbox]")) box.checked = box.value === input;
  dialog.showModal();
}

async function commit(control) {
  if (control.localName === "select" && "new" in control.selectedOptions[0].dataset) {
    settle(control);
    openFactorDialog(given(control).column);
  } else if (control.dataset.act) {
    const { value } = control;
    await send(control.dataset.act, { ...given(control), value });
    if (control.value === value) settle(control);
  } else if (control.form && "live" in control.form.dataset) {
    await submit(control.form);
  }
}

// On a closed menu each arrow key is a change. Such a choice waits for Enter, or for the focus to leave.
const browsing = { since: -Infinity, menu: null };

function endBrowsing() {
  const { menu } = browsing;
  browsing.menu = null;
  if (menu && menu.value !== statedChoice(menu)) commit(menu);
}

document.addEventListener("change", ({ target }) => {
  if (target.type === "file") {
    if (target.files.length) upload(target.files[0], target.dataset.use)?.then(() => (target.value = ""));
  } else if (target.localName === "select" && performance.now() - browsing.since < 100) {
    browsing.menu = target;
  } else {
    browsing.menu = null;
    commit(target);
  }
});
document.addEventListener("focusout", endBrowsing);

document.addEventListener("submit", (event) => {
  event.preventDefault();
  // A field that saves as it changes has done so already.
  if (!("live" in event.target.dataset)) submit(event.target, event.submitter);
});

document.addEventListener("reset", ({ target }) => {
  // Text that was held back from the server's news can now take it.
  if (target.querySelector("textarea")) Object.assign(link, { tick: link.tick - 1 }).polling.abort();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button, a");
  if (!button || button.ariaDisabled === "true") return;
  if (button.dataset.act) send(button.dataset.act, given(button));
  else if (button.id === "new-factor") openFactorDialog();
  else if ("close" in button.dataset) button.closest("dialog").close();
  else if (button.dataset.reveal) byId(button.dataset.reveal).scrollIntoView();
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (target.localName === "select") {
    const moves = /^(Arrow|Page|Home|End|\S$)/.test(key) && !event.altKey && !event.ctrlKey && !event.metaKey;
    browsing.since = moves ? performance.now() : -Infinity;
    if (browsing.menu && key === "Escape") settle(target);
    if (browsing.menu && key === "Enter") {
      event.preventDefault();
      endBrowsing();
    }
    if (moves) return;
  }
  if (target.matches("input[type=text], input[type=number], textarea") || event.repeat || document.querySelector("dialog[open]")) return;
  const modifiers = [(event.ctrlKey || event.metaKey) && "Control", event.altKey && "Alt", (event.ctrlKey || event.metaKey) && event.shiftKey && "Shift"];
  const shortcut = [...modifiers.filter(Boolean), key.toUpperCase()].join("+");
  const button = [...document.querySelectorAll("[aria-keyshortcuts]")].find((it) => it.getAttribute("aria-keyshortcuts") === shortcut);
  if (!button) return;
  event.preventDefault();
  button.click();
});

// Dragging: an input to a factor, or a file to the view that takes one.
let dragged = null;

function dropPlace({ target, dataTransfer }) {
  if (dragged !== null) return target.closest?.("[data-factor]");
  return dataTransfer.types.includes("Files") ? (document.querySelector("[data-drop]") ?? document.body) : null;
}

function markDrop(place) {
  for (const old of document.querySelectorAll(".over")) if (old !== place) old.classList.remove("over");
  place?.classList.add("over");
}

document.addEventListener("dragstart", ({ target, dataTransfer }) => {
  dragged = target.closest?.("[data-input]")?.dataset.input ?? null;
  if (dragged === null) return;
  dataTransfer.setData("application/x-riskcard-input", dragged);
  dataTransfer.effectAllowed = "move";
});
document.addEventListener("dragover", (event) => {
  markDrop(dropPlace(event));
  if (dropPlace(event)) event.preventDefault();
});
document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || markDrop(null));
document.addEventListener("dragend", () => {
  dragged = null;
  markDrop(null);
});
document.addEventListener("drop", (event) => {
  const [place, input] = [dropPlace(event), dragged];
  if (!place) return;
  event.preventDefault();
  dragged = null;
  markDrop(null);
  if (input !== null && "new" in place.dataset) openFactorDialog(input);
  else if (input !== null) send("move", { column: input, value: place.dataset.factor });
  else if (event.dataTransfer.files.length !== 1) trouble("Drop one file at a time.");
  else if (!place.dataset.drop) trouble("Drop a table under Data to fit to it, or under Outputs to review it.");
  else upload(event.dataTransfer.files[0], place.dataset.drop);
});
