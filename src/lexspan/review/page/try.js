// The Try it view.

import { failed } from "./model.js";
import { call, change, page } from "./store.js";
import { $, chip, counted, draw, isolated, row, tell } from "./words.js";

// A tagged text as an excerpt, cut at the mentions' edges. Offsets count code points, which strings here do not.
function excerptOf(text, entities) {
  const points = [...text];
  const edges = [...new Set([0, points.length, ...entities.flatMap((e) => [e.start, e.end])])].sort((a, b) => a - b);
  const place = new Map(edges.map((edge, at) => [edge, at]));
  return {
    words: edges.slice(1).map((end, at) => ({ space: "", text: points.slice(edges[at], end).join("") })),
    marks: entities.map((e) => ({ first: place.get(e.start), last: place.get(e.end) - 1, label: e.label })),
  };
}

function show(text, entities, labels) {
  const excerpt = excerptOf(text, entities);
  tell($("#found"), text.trim() && (entities.length ? counted(entities.length, "mention") : "Nothing found"));
  $("#tagged").replaceChildren(draw(excerpt, excerpt.marks, labels));
  $("#mentions").hidden = !entities.length;
  $("#mentions tbody").replaceChildren(...entities.map((e) => row(
    isolated(e.text), chip(e.label, labels), e.score.toFixed(2), e.source, [e.concept, e.name].filter(Boolean).join(" ") || "–",
  )));
}

async function tag() {
  const text = $("#text").value;
  try {
    const { documents } = await call("tag", { texts: [text] });
    if (text === $("#text").value) show(text, documents[0].entities, page.server.labels);
  } catch (error) {
    change(failed, error.message);
  }
}

export function render({ server }, before) {
  if (server.version !== before.server?.version) tag();
}

$("#text").oninput = tag;
