// The Precision view.

import { gauge } from "./gauge.js";
import { page, send } from "./store.js";
import { $, draw } from "./words.js";

export function render({ server, tasks: { precision: { item } } }) {
  $("#mention").replaceChildren(item ? draw(item, item.marks, server.labels) : "Nothing is left to judge.");
  $("#right").disabled = $("#wrong").disabled = !item;
  $("#precision-gauge").replaceChildren(...gauge("precision", server.precision.gauge));
}

function judge(right, click) {
  send("answer", { answer: "precision", drawn: page.tasks.precision.item.drawn, right, wrong: 1 - right }, click);
}

$("#right").onclick = (click) => judge(1, click);
$("#wrong").onclick = (click) => judge(0, click);
