// Showing the view that the address names. Without scripts, all views show one after another.

const views = [...document.querySelectorAll(".view")];
const pageTitle = document.title;
const left = new Map(); // where the reader was in each view
let shownView = null;

const viewNamed = (name) => views.find((view) => view.dataset.view === name);

function viewAt(address) {
  const [, name, rest] = address.match(/^#?([^/?]*).?(.*)$/s);
  const view = viewNamed(name) ?? views[0];
  if (view.dataset.view === "portfolio") dispatchEvent(new CustomEvent("open-portfolio", { detail: rest }));
  if (view.dataset.view !== "client") return view;
  try {
    const opening = new CustomEvent("open-client", { detail: decodeURIComponent(rest), cancelable: true });
    return dispatchEvent(opening) ? view : viewNamed("missing");
  } catch (error) {
    if (error instanceof URIError) return viewNamed("missing"); // a link cut short
    throw error;
  }
}

function showView() {
  const [before, focused] = [shownView, document.activeElement];
  if (before) left.set(before, { top: scrollY, focused });
  shownView = viewAt(location.hash);
  const isClient = shownView.dataset.view === "client";
  for (const view of views) view.hidden = view !== shownView;
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash.split("?")[0] === `#${shownView.dataset.tab ?? shownView.dataset.view}` ? "page" : null;
  }
  const heading = shownView.querySelector("h1");
  document.title = isClient ? `${heading.textContent} · ${pageTitle}` : pageTitle;
  const top = Number(location.hash.match(/^#portfolio.*[?&]top=(\d+)/)?.[1] ?? 0);
  dispatchEvent(new Event("view-shown"));
  if (!before) return scrollTo(0, top);
  const back = !isClient && before.dataset.view === "client" && left.get(shownView);
  const paging = focused.matches(".card-tools .button[href]");
  (back ? back.focused : paging ? focused : heading).focus({ preventScroll: true });
  scrollTo(0, back ? back.top : top);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", showView);
showView();

// Paper cannot be clicked, so what is one click deeper is opened for it.
addEventListener("beforeprint", () => {
  const closed = [...shownView.querySelectorAll("details:not([open], .method)")];
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});
