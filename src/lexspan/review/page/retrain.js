// The Retrain view.

import { undoButton } from "./answers.js";
import { page, send } from "./store.js";
import { $, chip, counted, element, isolated, row, tell } from "./words.js";

const NAMED_FILES = 3;

function renderSide(node, title, sign, { mentions, names, top }, labels) {
  const rows = top.map(({ name, label, count, answer }) => row(
    isolated(name), chip(label, labels), sign + count, answer ? undoButton(answer, "Undo") : "",
  ));
  const more = names > top.length ? `and ${counted(names - top.length, "more name")}` : "";
  node.replaceChildren(element("h2", {}, `${title}: ${mentions}`), element("table", {}, ...rows), element("p", { className: "hint" }, more));
}

export function render({ server: { model, labels, retraining } }) {
  const { status, unlearned, obstacle, texts, changes } = retraining;
  const running = status.state === "running";
  const doubtful = status.state === "doubtful";
  tell($("#unlearned"), running ? "…" : unlearned);
  $("#pending").textContent = unlearned ? `${counted(unlearned, "answer")} to learn from` : "No new answers to learn from";
  const others = texts.length > NAMED_FILES ? " and the other files" : "";
  $("#texts").replaceChildren(element("code", {}, texts.slice(0, NAMED_FILES).join(", ")), others);
  $("#previous").textContent = `${model}.previous`;
  tell($("#obstacle"), obstacle ?? status.message);
  $("#start").disabled = running || Boolean(obstacle);
  $("#start").hidden = doubtful;
  $("#anyway").hidden = !doubtful;
  $("#running").hidden = !running;
  $("#stage").textContent = status.stage ?? "";
  $("#bar").value = status.done ?? 0;
  $("#changes").hidden = !changes;
  if (!changes) return;
  const earlier = changes.before.toLocaleString("en");
  $("#totals").textContent = `In this text the new model tags ${counted(changes.after, "mention")}; the earlier one tagged ${earlier}.`;
  renderSide($("#gained"), "Newly tagged", "+", changes.gained, labels);
  renderSide($("#lost"), "No longer tagged", "−", changes.lost, labels);
}

$("#start").onclick = (click) => send("retrain", {}, click);
$("#anyway").onclick = (click) => send("retrain", { despite: page.server.retraining.status.message }, click);
