// The list of all the answers, which can be searched, and undone one by one.

import { page, send } from "./store.js";
import { $, counted, element, isolated, tell } from "./words.js";

function verdictOf({ answer, label, concept, name }) {
  const accepted = (name ?? concept) ? `${label}, the same as ${name ?? concept}` : label;
  return {
    accept: accepted, reject: "no", skip: "skipped", depends: "it depends",
    accept_use: `${label} here`, reject_use: "not here", skip_use: "skipped here",
  }[answer];
}

function detailOf({ record, rejects }) {
  if (rejects) return `rejects “${rejects}”`;
  if (record.answer.endsWith("_use")) return record.sentence;
  return record.corrects ? `in place of “${record.corrects}”` : "";
}

export function undoButton(record, text) {
  const properties = { className: "take-back", ariaLabel: `Undo ${record.phrase}: ${verdictOf(record)}` };
  return element("button", { ...properties, title: properties.ariaLabel, onclick: (click) => send("undo", record, click) }, text);
}

function line(answer) {
  const { record } = answer;
  return element(
    "li",
    { className: record.answer },
    isolated(record.phrase),
    element("small", { dir: "auto" }, verdictOf(record)),
    element("span", { dir: "auto", title: detailOf(answer) }, detailOf(answer)),
    undoButton(record, "×"),
  );
}

const searchable = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

export function render({ server: { answers, file } }) {
  const wanted = searchable($("#search").value.trim());
  const wording = (answer) => [answer.record.phrase, verdictOf(answer.record), detailOf(answer)].join("\n");
  const found = answers.filter((answer) => searchable(wording(answer)).includes(wanted));
  $("#given").hidden = !answers.length;
  $("#answered").textContent = (wanted ? `${found.length} of ` : "") + counted(answers.length, "answer");
  $("#answers").replaceChildren(...found.map(line));
  tell($("#unmatched"), !found.length && "No answer holds that.");
  $("#file").textContent = file;
}

$("#search").oninput = () => render(page);
