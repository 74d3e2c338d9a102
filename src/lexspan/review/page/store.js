// Holds the page's one model, and talks to the server. The server holds the answers, and every reply has all its state.

import * as model from "./model.js";

const SETTLING = 400; // milliseconds in which the second half of a double click may come

export let page = model.START;
const watchers = [];
let requests = 0;

export const watch = (watcher) => watchers.push(watcher);

// Apply one of the model's changes.
export function change(step, ...details) {
  const before = page;
  page = step(page, ...details);
  for (const watcher of watchers) watcher(page, before);
}

export async function call(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body ? post : {}).catch(() => {
    throw new Error("The server does not answer. Start `lexspan review` again.");
  });
  const content = await response.json();
  if (!response.ok) throw new Error(content.detail);
  return content;
}

export async function refresh() {
  if (page.phase === "sending") return;
  const turn = ++requests;
  try {
    const server = await call("review/state");
    const isNews = page.problem || !model.same(server, page.server);
    if (turn === requests && isNews) change(model.refreshed, server);
  } catch (error) {
    change(model.failed, error.message);
  }
}

// Send what a click on a button asks for. A key's click has no `detail`, and a double click's second has 2.
export async function send(route, body, click) {
  if (page.phase === "sending" || click.detail > 1) return; // it would answer what nobody has seen
  const origin = { view: page.view, byPointer: click.detail > 0 };
  requests++; // a refresh that is under way is older than this
  change(model.sending);
  try {
    change(model.saved, await call(`review/${route}`, body), origin);
    if (origin.byPointer) setTimeout(change, SETTLING, model.settled);
  } catch (error) {
    change(model.unsaved, error.message);
  }
}
