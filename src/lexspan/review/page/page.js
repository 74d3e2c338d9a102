// Puts the views together: what is drawn after each change of the model, and where the keys go.

import * as answers from "./answers.js";
import { editsCleared, editUndone, taskOf, visited } from "./model.js";
import * as precision from "./precision.js";
import * as question from "./question.js";
import * as recall from "./recall.js";
import * as retrain from "./retrain.js";
import { change, page, refresh, send, watch } from "./store.js";
import * as trial from "./try.js";
import { $, tell } from "./words.js";

const POLLING = 500; // milliseconds between looks at a retraining
const links = [...document.querySelectorAll("nav a")];
const section = (view) => $(`[data-view="${view}"]`);

function renderFrame(now) {
  document.body.dataset.phase = now.phase;
  tell($("#error"), now.problem?.text);
  if (!now.server) return;
  $("#model").textContent = now.server.model;
  tell($("#notice"), now.server.notice);
  for (const link of links) {
    link.ariaCurrent = link.hash === `#${now.view}` ? "page" : null;
    section(link.hash.slice(1)).hidden = !link.ariaCurrent;
  }
  for (const [view, { edits, last }] of Object.entries(now.tasks)) {
    const undo = section(view).querySelector(".undo");
    undo.disabled = !edits.length && !last;
    undo.firstChild.textContent = edits.length ? "Undo edit " : "Undo ";
  }
}

// Only what has changed is drawn again, or a click could lose the node that it began on.
watch((now, before) => {
  renderFrame(now);
  const isNews = now.server !== before.server;
  for (const [view, part] of Object.entries({ review: question, precision, recall })) {
    if (isNews || now.tasks[view] !== before.tasks[view]) part.render(now, before);
  }
  if (isNews) for (const part of [answers, retrain, trial]) part.render(now, before);
});

// On a small screen, the next item would begin above the top.
for (const button of document.querySelectorAll("[data-key]:not(.undo)")) {
  button.addEventListener("click", () => scrollBy(0, Math.min(section(page.view).getBoundingClientRect().top, 0)));
}

// Undo takes back the unsent edits, one by one, and only then the last answer.
for (const button of document.querySelectorAll(".undo")) {
  button.onclick = (click) => (taskOf(page).edits.length ? change(editUndone) : send("undo", taskOf(page).last, click));
}

// A letter or a digit by its place on the keyboard, where the layout has another there: Russian, or French digits.
function keyOf({ key, code }) {
  if (key.length > 1) return key;
  return (/[a-z\d]/i.test(key) ? key : code.match(/^(?:Key|Digit)(.)$/)?.[1] ?? key).toLowerCase();
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("textarea, input")) return;
  const key = keyOf(event);
  if (event.repeat && !key.startsWith("Arrow")) { // a held key is one press
    if (key === "Enter") event.preventDefault();
    return;
  }
  if (!taskOf(page) || page.phase === "sending") return;
  const part = taskOf(page).item && { review: question, recall }[page.view];
  if (key === "Escape") change(editsCleared);
  else if (part?.press(key, event.shiftKey)) event.preventDefault();
  else {
    const button = section(page.view).querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (button?.checkVisibility()) button.click();
  }
});

function visit() {
  change(visited, links.find((link) => link.hash === location.hash)?.hash.slice(1) ?? "review");
  refresh();
}

async function followRetraining() {
  if (page.server?.retraining.status.state === "running") await refresh();
  setTimeout(followRetraining, POLLING);
}

addEventListener("hashchange", visit);
addEventListener("focus", refresh); // another window may have answered
visit();
followRetraining();
