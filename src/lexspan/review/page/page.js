// The server holds the state, and every answer returns all of it. The page holds only unsent edits.

import { draw, element, pieces, spelled, tinted } from "./words.js";

const $ = (selector) => document.querySelector(selector);
const section = (view) => $(`[data-view="${view}"]`);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;

let state;
let edit; // the question's label, and the words chosen in one of its lines
let marks; // the recall passage's mentions, as corrected
let sending = false;
let asked = 0;

async function call(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  try {
    const response = await fetch(path, body ? post : {}).catch(() => {
      throw new Error("The server does not answer, so this was not saved. Start `lexspan review` again.");
    });
    const content = await response.json();
    if (!response.ok) throw new Error(content.detail);
    $("#error").hidden = true;
    return content;
  } catch (error) {
    Object.assign($("#error"), { hidden: false, textContent: error.message });
  }
}

async function update(route, body) {
  if (sending) return; // a key pressed now would answer a question that nobody has seen
  sending = Boolean(body);
  const turn = ++asked;
  const next = await call(`review/${route}`, body);
  if (body) sending = false;
  if (!next || turn !== asked) return;
  const changed = (part) => JSON.stringify(part(next)) !== JSON.stringify(state && part(state));
  if (next.question && changed((s) => s.question)) {
    edit = { label: next.question.label, line: 0, ...span(next.question.contexts[0]) };
  }
  if (changed((s) => [s.recall.item, s.recall.sample])) marks = structuredClone(next.recall.view?.marks ?? []);
  state = next;
  render();
}

function render() {
  const view = ["retrain", "precision", "recall", "try"].find((name) => location.hash === `#${name}`) ?? "review";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
    section(link.hash.slice(1)).hidden = !link.ariaCurrent;
  }
  $("#model").textContent = state.model;
  renderQuestion();
  renderAnswers();
  renderTraining();
  renderCheck("precision");
  renderCheck("recall");
}

// Questions

const span = ({ marks: [{ first, last }] }) => ({ first, last });

function chosenPhrase() {
  const context = state.question.contexts[edit.line];
  const { first, last } = span(context);
  return first === edit.first && last === edit.last ? state.question.phrase : spelled(context.words, edit);
}

function change(changes) {
  const { line = edit.line } = changes;
  const context = state.question?.contexts[line];
  const next = context && { ...edit, ...(line === edit.line ? {} : span(context)), ...changes };
  if (next && 0 <= next.first && next.first <= next.last && next.last < context.words.length) edit = next;
  renderQuestion();
}

function clickWord(line, at) {
  change({ line });
  const { first, last } = edit;
  if (at === undefined) return;
  if (at < first) change({ first: at });
  else if (at > last) change({ last: at });
  else change(at - first <= last - at ? { first: at + 1 } : { last: at - 1 });
}

function renderQuestion() {
  const { question, labels } = state;
  $("#question").hidden = !question;
  $("#finished").hidden = Boolean(question);
  if (!question) return;
  const { count, tagged, listed } = question;
  const share = !tagged ? "never tagged" : tagged < count ? `tagged in ${tagged}` : "tagged";
  const phrase = chosenPhrase();
  $("#why").textContent = phrase === question.phrase
    ? `${listed ? "On your list" : "Not on your list"} · ${counted(count, "use")} · ${share}`
    : `In place of “${question.phrase}”`;
  $("#phrase").replaceChildren("Should ", tinted(element("bdi", {}, phrase), edit.label, labels), " be tagged?");
  $("#labels").replaceChildren(...labels.map((label, at) => {
    const properties = { ariaPressed: String(label === edit.label), onclick: () => change({ label }) };
    const button = tinted(element("button", properties, label), label, labels);
    if (at < 9 && labels.length > 1) button.append(element("kbd", {}, (button.dataset.key = at + 1)));
    return button;
  }));
  $("#contexts").replaceChildren(...question.contexts.map((context, line) => element(
    "li",
    { dir: "auto", className: line === edit.line ? "active" : "", onclick: (e) => clickWord(line, e.target.at) },
    draw(context.words, [line === edit.line ? edit : { ...span(context), label: edit.label }], labels, { named: false }),
  )));
}

function renderAnswers() {
  $("#answered").textContent = state.answered ? counted(state.answered, "answer") : "";
  $("#file").textContent = state.file;
  $("#undo").disabled = !state.answered;
  $("#recent").replaceChildren(...state.recent.map((record) => element(
    "li",
    { className: record.answer },
    element("bdi", {}, record.phrase),
    element("small", {}, record.label ?? { reject: "no", skip: "skipped" }[record.answer]),
    element("button", { ariaLabel: `Undo ${record.phrase}`, onclick: () => update("undo", record) }, "×"),
  )));
}

$("#accept").onclick = () => {
  const phrase = chosenPhrase();
  const context = state.question.contexts[edit.line];
  const corrects = phrase === state.question.phrase ? undefined : spelled(context.words, span(context));
  update("answer", { answer: "accept", phrase, label: edit.label, corrects });
};
for (const answer of ["reject", "skip"]) {
  $(`#${answer}`).onclick = () => update("answer", { answer, phrase: chosenPhrase() });
}
$("#undo").onclick = () => update("undo", state.recent[0]);

// Retraining

function renderTraining() {
  const { training, unlearned, obstacle } = state;
  const running = training.state === "running";
  Object.assign($("#unlearned"), { hidden: !unlearned && !running, textContent: running ? "…" : unlearned });
  $("#pending").textContent = unlearned ? `${counted(unlearned, "answer")} to learn from` : "No new answers to learn from";
  $("#texts").replaceChildren(element("code", {}, state.texts.slice(0, 3).join(", ")), state.texts.length > 3 ? " and the other files" : "");
  const problem = obstacle ?? (training.error && `The earlier model is kept. ${training.error}`);
  Object.assign($("#obstacle"), { hidden: !problem, textContent: problem });
  $("#start").disabled = running || Boolean(obstacle);
  $("#previous").textContent = `${state.model}.previous`;
  $("#running").hidden = !running;
  $("#stage").textContent = training.stage ?? "";
  $("#bar").value = training.done ?? 0;
  $("#changes").hidden = training.state !== "done";
  if (training.state !== "done") return;
  $("#totals").textContent = `In this text the new model tags ${counted(training.after, "mention")}; the earlier one tagged ${training.before.toLocaleString("en")}.`;
  for (const [side, title, sign] of [["gained", "Newly tagged", "+"], ["lost", "No longer tagged", "−"]]) {
    const { mentions, names, top } = training[side];
    const rows = top.map(([name, label, count]) => row(element("bdi", {}, name), chip(label), sign + count));
    const more = names > top.length ? `and ${counted(names - top.length, "more name")}` : "";
    $(`#${side}`).replaceChildren(
      element("h2", {}, `${title}: ${mentions}`), element("table", {}, ...rows), element("p", { className: "hint" }, more),
    );
  }
}

const row = (...cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
const chip = (label) => tinted(element("mark", {}, label), label, state.labels);

async function followTraining() {
  if (state?.training.state === "running") {
    const training = await call("review/training");
    if (training?.state === "running") {
      state.training = training;
      renderTraining();
    } else if (training) await update("state").then(tag);
  }
  setTimeout(followTraining, 400);
}

$("#start").onclick = () => update("retrain", {});

// Precision and recall

function renderCheck(kind) {
  const { view, right, total, interval, judged, last } = state[kind];
  const part = (selector) => section(kind).querySelector(selector);
  const shown = view && draw(view.words, kind === "recall" ? marks : view.marks, state.labels);
  part(".passage").replaceChildren(shown ?? "Nothing is left to judge.");
  for (const button of section(kind).querySelectorAll(".actions button")) button.disabled = !view;
  Object.assign(part(".undo"), { disabled: !last, onclick: () => update("undo", last) });
  if (!total) {
    const advice = { precision: "Fifty verdicts give a fair idea.", recall: "Go on until about fifty names have passed." };
    return part(".gauge").replaceChildren(element("p", { className: "hint" }, `The ${kind} appears here. ${advice[kind]}`));
  }
  const scale = element("div", { className: "scale" });
  Object.entries({ low: interval[0], high: interval[1], share: right / total })
    .forEach(([name, value]) => scale.style.setProperty(`--${name}`, `${100 * value}%`));
  const basis = kind === "recall" ? `found, in ${counted(judged, "passage")}` : "right";
  part(".gauge").replaceChildren(
    element("p", {}, element("b", {}, percent(right / total)), ` ${kind}`),
    scale,
    element("p", { className: "hint" }, `95% interval: ${interval.map(percent).join(" to ")}. ${right} of ${total} ${basis}.`),
  );
}

const judge = (answer, counts) => update("answer", { answer, sample: state[answer].sample, item: state[answer].item, ...counts });
const marked = (kind) => marks.filter((mark) => mark.state === kind).length;
$("#right").onclick = () => judge("precision", { right: 1, wrong: 0 });
$("#wrong").onclick = () => judge("precision", { right: 0, wrong: 1 });
$("#next").onclick = () => judge("recall", { right: marked(undefined), missed: marked("missed") });

const passage = section("recall").querySelector(".passage");
let pressed;
passage.onpointerdown = (event) => (pressed = event.target.at);
passage.onpointerup = ({ target }) => {
  const [first, last] = [pressed ?? target.at, target.at].sort((a, b) => a - b);
  const mark = first === last || last === undefined ? target.closest("mark")?.mark : undefined;
  if (mark?.state === "missed") marks = marks.filter((other) => other !== mark);
  else if (mark && (!mark.state || target.at === undefined)) mark.state = mark.state ? undefined : "wrong";
  else if (last !== undefined) {
    marks = marks.filter((other) => other.state !== "missed" || other.last < first || other.first > last);
    marks.push({ first, last, label: "missed", state: "missed" });
  }
  getSelection().removeAllRanges();
  renderCheck("recall");
};

// Trying it

async function tag() {
  const text = $("#text").value;
  const reply = await call("tag", { texts: [text] });
  if (!reply || text !== $("#text").value) return;
  const [{ entities }] = reply.documents;
  const { words, marks: found } = pieces(text, entities);
  $("#tagged").replaceChildren(draw(words, found, state.labels));
  $("#mentions").hidden = !entities.length;
  $("#mentions tbody").replaceChildren(...entities.map((e) => row(
    element("bdi", {}, e.text), chip(e.label), e.score.toFixed(2), e.source, [e.concept, e.name].filter(Boolean).join(" ") || "–",
  )));
}

$("#text").oninput = tag;

addEventListener("keydown", (event) => {
  const view = $("section:not([hidden])");
  if (!view || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("textarea")) return;
  const [edge, steps] = [event.shiftKey ? "first" : "last", { ArrowLeft: -1, ArrowRight: 1 }];
  const lines = { ArrowUp: -1, ArrowDown: 1 };
  if (view.dataset.view === "review" && state.question && (steps[event.key] || lines[event.key])) {
    event.preventDefault();
    change(steps[event.key] ? { [edge]: edit[edge] + steps[event.key] } : { line: edit.line + lines[event.key] });
  } else if (!event.repeat) {
    const button = view.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
    if (button?.checkVisibility()) button.click();
  }
});
addEventListener("hashchange", () => state && render());
addEventListener("focus", () => update("state")); // another tab may have answered
update("state").then(followTraining);
