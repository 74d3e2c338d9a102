// The Review view's question: about a phrase, or, after "It depends", about one of its uses.
// An edit is the chosen `label`, the chosen `line`, and the `first` and `last` words in it.

import { edited, taskOf } from "./model.js";
import { change, page, send } from "./store.js";
import { $, counted, draw, element, holds, isolated, sameWords, spelled, stepOf, tell, tinted } from "./words.js";

const askedIn = ({ marks: [{ first, last }] }) => ({ first, last });

// What the question on show stands for, once the edits are applied.
function reading({ item, edits }) {
  const edit = edits.at(-1) ?? { label: item.label, line: 0, ...askedIn(item.contexts[0]) };
  const context = item.contexts[edit.line];
  const asked = askedIn(context);
  const moved = !sameWords(asked, edit);
  const phrase = moved ? spelled(context.words, edit) : item.phrase;
  const proposal = !moved && edit.label === item.label ? item.proposal : null; // it is for that phrase and label
  return { item, edit, context, asked, moved, phrase, proposal };
}

// The line of the decisions file that a button stands for.
function recordOf(button, task) {
  const { item, edit, context, asked, moved, phrase, proposal } = reading(task);
  const offsets = ({ first, last }) => [context.words[first].start, context.words[last].end];
  const sentence = context.text;
  const correction = moved && { sentence, span: offsets(edit), wrong_span: offsets(asked) };
  if (item.use) {
    const use = { answer: `${button}_use`, phrase: item.phrase, sentence, span: offsets(asked) };
    if (button !== "accept") return use;
    return { ...use, label: edit.label, ...(moved && { phrase, corrects: item.phrase }), ...correction };
  }
  switch (button) {
    case "accept":
      return { answer: "accept", phrase, label: edit.label, ...(moved && { corrects: spelled(context.words, asked) }), ...correction };
    case "synonym":
      return { answer: "accept", phrase, label: edit.label, ...proposal };
    case "reject":
      return { answer: "reject", phrase, ...(moved && { asked: item.phrase }) };
    default:
      return { answer: button, phrase: item.phrase };
  }
}

function amend(changes) {
  const { item, edit } = reading(taskOf(page));
  const line = changes.line ?? edit.line;
  const context = item.contexts[line];
  if (!context) return;
  const next = { ...edit, typed: "", ...(line !== edit.line && askedIn(context)), ...changes };
  const [lowest, highest] = context.selectable;
  if (lowest <= next.first && next.first <= next.last && next.last <= highest) change(edited, next);
}

// A word outside the phrase joins it, and one inside leaves by the nearer edge.
function clickWord(line, at) {
  const { item, edit } = reading(taskOf(page));
  const { first, last } = line === edit.line ? edit : askedIn(item.contexts[line]);
  if (at < first) amend({ line, first: at });
  else if (at > last) amend({ line, last: at });
  else if (line !== edit.line) amend({ line });
  else if (at !== undefined) amend(at - first <= last - at ? { first: at + 1 } : { last: at - 1 });
}

// Digits typed one after another make one number, while a label has it: 1, then 2, is the twelfth.
function typeDigit(digit) {
  const { labels } = page.server;
  const numbers = [(reading(taskOf(page)).edit.typed ?? "") + digit, digit];
  const typed = numbers.find((number) => labels[number - 1] !== undefined);
  if (typed) amend({ label: labels[typed - 1], typed });
}

// Whether the key means something here.
export function press(key, shift) {
  const { edit } = reading(taskOf(page));
  const step = stepOf(key, $("#contexts .active"));
  const lines = { ArrowUp: -1, ArrowDown: 1 }[key];
  if (step) amend(shift ? { first: edit.first + step } : { last: edit.last + step });
  else if (lines) amend({ line: edit.line + lines });
  else if (/^\d$/.test(key)) typeDigit(key);
  else return false;
  return true;
}

function why({ item, edit, asked, moved }) {
  const { phrase, use, count, tagged, listed } = item;
  if (moved) return `In place of “${phrase}”${use || holds(edit, asked) ? "" : ", which Yes rejects"}`;
  if (use) return `It depends: use ${use.number} of ${use.of}`;
  const share = !tagged ? "never tagged" : tagged < count ? `tagged in ${tagged}` : "tagged";
  return `${listed ? "On your list" : "Not on your list"} · ${counted(count, "use")} · ${share}`;
}

function labelButton(label, at, chosen, labels) {
  const properties = { ariaPressed: String(label === chosen), title: label, onclick: () => amend({ label }) };
  const key = labels.length > 1 ? element("kbd", {}, at + 1) : "";
  return tinted(element("button", properties, isolated(label), key), label, labels);
}

function contextLine(context, line, edit, labels) {
  const active = line === edit.line;
  const mark = active ? edit : { ...askedIn(context), label: edit.label };
  const properties = { dir: "auto", className: active ? "active" : "", onclick: ({ target }) => clickWord(line, target.at) };
  return element("li", properties, draw(context, [mark], labels, { named: false }));
}

export function render({ server, tasks: { review: task } }) {
  $("#question").hidden = !task.item;
  $("#finished").hidden = Boolean(task.item);
  if (!task.item) return;
  const { labels, answers } = server;
  const read = reading(task);
  const { item, edit, moved, phrase, proposal } = read;
  const taken = !item.use && answers.some(({ record }) => record.phrase === item.phrase && !record.answer.endsWith("_use"));
  tell($("#elsewhere"), taken && "This was answered in another window. Skip keeps that answer, and any other replaces it.");
  $("#why").textContent = why(read);
  $("#phrase").replaceChildren("Should ", tinted(isolated(phrase), edit.label, labels), item.use ? " be tagged here?" : " be tagged?");
  $("#labels").replaceChildren(...labels.map((label, at) => labelButton(label, at, edit.label, labels)));
  $("#contexts").replaceChildren(...item.contexts.map((context, line) => contextLine(context, line, edit, labels)));
  $("#depends").disabled = Boolean(item.use) || moved;
  const { name, concept } = proposal ?? {};
  $("#synonym").hidden = !proposal;
  $("#concept").textContent = name && concept ? `${name} (${concept})` : name ?? concept ?? "";
}

for (const button of ["accept", "synonym", "reject", "depends", "skip"]) {
  $(`#${button}`).onclick = (click) => send("answer", recordOf(button, page.tasks.review), click);
}
