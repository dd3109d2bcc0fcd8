// Showing the view that the address names. Without scripts, all views show one after another.

const views = [...document.querySelectorAll(".view")];
const pageTitle = document.title;
const left = new Map(); // where the reader was in each view
let shownView = null;

function viewAt(address) {
  const [name, ...rest] = address.slice(1).split("/");
  const view = views.find((candidate) => candidate.dataset.view === name);
  if (view?.dataset.view !== "client") return view ?? views[0];
  try {
    const opening = new CustomEvent("open-client", { detail: decodeURIComponent(rest.join("/")), cancelable: true });
    return dispatchEvent(opening) ? view : views[0];
  } catch (error) {
    if (error instanceof URIError) return views[0]; // a link cut short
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
    tab.ariaCurrent = tab.hash === `#${shownView.dataset.tab ?? shownView.dataset.view}` ? "page" : null;
  }
  const heading = shownView.querySelector("h1");
  document.title = isClient ? `${heading.textContent} · ${pageTitle}` : pageTitle;
  if (!before) return;
  const back = !isClient && before.dataset.view === "client" && left.get(shownView);
  const paging = focused.matches(".card-tools .button[href]");
  (back ? back.focused : paging ? focused : heading).focus({ preventScroll: true });
  scrollTo(0, back ? back.top : 0);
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
