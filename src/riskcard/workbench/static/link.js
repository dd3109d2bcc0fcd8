// Talking to the server. It holds all the state, and the page shows what it sends.

const VIEWS = ["data", "results", "adjust", "questions", "outputs", "comparison", "review"];
const link = { tick: -1, revision: "", drawn: null, inside: null, sending: Promise.resolve(), pending: 0, polling: null };

const currentView = () => VIEWS.find((name) => location.hash === `#${name}`) ?? VIEWS[0];
const seen = () => ({ view: currentView(), tick: link.drawn === currentView() ? link.tick : -1 });

function trouble(text) {
  put("trouble", text && el("span", {}, text)).hidden = !text;
}

function doing(text, share) {
  byId("doing").hidden = !text;
  byId("doing-text").textContent = text ?? "";
  if (share == null) byId("doing-bar").removeAttribute("value");
  else byId("doing-bar").value = share;
}

function show(news, view) {
  if (view !== currentView() || news.tick < link.tick) return;
  if (!link.uploading) doing(news.doing, news.share);
  if (news.html === null || (news.tick === link.tick && view === link.drawn)) return;
  const [focused, arrived] = [document.activeElement, link.drawn !== view];
  const wanted = document.createElement("template");
  wanted.innerHTML = news.html; // the server's own templates, which escape every text
  morphChildren(byId("bench"), wanted.content);
  showFrames();
  const heading = document.querySelector("main h1");
  if (arrived) scrollTo(0, 0);
  if (arrived && link.drawn) heading?.focus({ preventScroll: true });
  else if (!focused.isConnected) ((focused.id && byId(focused.id)) || heading)?.focus({ preventScroll: !focused.id });
  Object.assign(link, { tick: news.tick, revision: news.revision, drawn: view });
  document.title = `${capital(view)} · riskcard`;
}

async function exchange(address, options, view) {
  const response = await fetch(address, options);
  if (!response.ok) throw new Error(await response.text());
  show(await response.json(), view);
}

async function poll() {
  for (let lost = false; ; ) {
    link.polling = new AbortController();
    try {
      await exchange(`news?${new URLSearchParams(seen())}`, { signal: link.polling.signal }, currentView());
      if (lost) trouble(null);
      lost = false;
    } catch (error) {
      if (error.name === "AbortError") continue;
      lost = true;
      doing(null);
      trouble("The workbench does not answer. Your work is saved: run “riskcard open” again, and use the new address.");
      await new Promise((resume) => setTimeout(resume, 2000));
    }
  }
}

// Requests go one at a time, so that each quotes the revision that the one before it left.
function inTurn(request) {
  link.pending += 1;
  document.body.dataset.sending = "";
  link.sending = link.sending
    .then(() => trouble(null))
    .then(request)
    .catch((error) => trouble(`That did not reach the workbench. ${error.message}`))
    .finally(() => (link.pending -= 1) || delete document.body.dataset.sending);
  return link.sending;
}

function send(name, fields, revision) {
  return inTurn(() => {
    const body = JSON.stringify({ ...seen(), name, fields, revision: revision ?? link.revision });
    return exchange("act", { method: "POST", body, headers: { "Content-Type": "application/json" } }, currentView());
  });
}

function upload(file, use) {
  const largest = Number(document.body.dataset.largest);
  if (file.size > largest) {
    return trouble(`${file.name} is larger than the limit of ${largest / 1e6} MB. Name it after “riskcard open” instead.`);
  }
  return inTurn(() => {
    doing(`Sending ${file.name}`);
    link.uploading = true;
    const address = `upload?${new URLSearchParams({ ...seen(), name: file.name, use })}`;
    return exchange(address, { method: "POST", body: file }, currentView()).finally(() => (link.uploading = false));
  });
}

addEventListener("hashchange", () => link.polling.abort());
poll();
