// The Recall view. An edit is all the passage's marks: the numbers of the `struck` mentions, and the `missed` names.
// The selection runs from an `anchor` word to a `focus` word, by dragging or by the arrow keys.

import { gauge } from "./gauge.js";
import { edited, selected, taskOf } from "./model.js";
import { change, page, send } from "./store.js";
import { $, draw, holds, sameWords, stepOf } from "./words.js";

const SHORTEST_DRAG = 6; // pixels: a pointer that moves less has clicked
const OVERSHOOT = 3; // pixels by which a pointer may miss a word

const passage = $("#passage");
const editOf = (task) => task.edits.at(-1) ?? { struck: [], missed: [] };
const rangeOf = ({ anchor, focus }) => ({ first: Math.min(anchor, focus), last: Math.max(anchor, focus) });

// Whether two names cannot both be right.
function clash(one, other, { nested }) {
  const overlap = one.first <= other.last && other.first <= one.last;
  return overlap && !(nested && holds(one, other) !== holds(other, one));
}

// What is on show, which is also what counts. A missed name takes the place of the mentions that it clashes with.
function marksOf(task) {
  const { struck, missed } = editOf(task);
  const mentions = task.item.marks.map((mark, number) => ({ ...mark, number, verdict: struck.includes(number) ? "wrong" : "right" }));
  return [
    ...mentions.filter((mention) => !missed.some((name) => clash(name, mention, task.item))),
    ...missed.map((name) => ({ ...name, label: "missed", verdict: "missed" })),
  ];
}

function markMissed(name) {
  const task = taskOf(page);
  if (marksOf(task).some((mark) => mark.verdict !== "wrong" && sameWords(mark, name))) return;
  const { struck, missed } = editOf(task);
  change(edited, { struck, missed: [...missed.filter((other) => !clash(name, other, task.item)), name] });
}

// A plain word becomes a missed name, and a missed name plain again. A mention is struck out, or restored.
function toggle(at) {
  const task = taskOf(page);
  const { struck, missed } = editOf(task);
  const word = { first: at, last: at };
  const innermost = marksOf(task).filter((mark) => holds(mark, word)).sort((a, b) => a.last - a.first - (b.last - b.first))[0];
  if (!innermost) markMissed(word);
  else if (innermost.verdict === "missed") change(edited, { struck, missed: missed.filter((name) => !sameWords(name, innermost)) });
  else if (innermost.verdict === "right") change(edited, { missed, struck: [...struck, innermost.number] });
  else change(edited, { missed, struck: struck.filter((number) => number !== innermost.number) });
}

// The keyboard

// Whether the key means something here.
export function press(key, shift) {
  const { item, selection } = taskOf(page);
  const step = stepOf(key, passage);
  if (step) {
    const focus = selection ? Math.max(0, Math.min(selection.focus + step, item.words.length - 1)) : 0;
    change(selected, { anchor: shift && selection ? selection.anchor : focus, focus });
  } else if (selection && key === "m") markMissed(rangeOf(selection));
  else if (selection && key === "x") toggle(selection.focus);
  else return false;
  return true;
}

// The mouse and touch

// The word nearest to a point, on its line if there is one, and how far away it is.
function nearest(x, y) {
  const outside = (at, low, high) => Math.max(low - at, at - high, 0);
  const boxes = [...passage.querySelectorAll(".word, small")].flatMap((node) => [...node.getClientRects()].map((box) => (
    { at: node.at, down: outside(y, box.top, box.bottom), across: outside(x, box.left, box.right) }
  )));
  const line = Math.min(...boxes.map((box) => box.down)) + SHORTEST_DRAG; // a label is lower than its words
  return boxes.filter((box) => box.down <= line).reduce((best, box) => (box.across < best.across ? box : best));
}

// The words from one event's point to another's. Each end is drawn in a little, so an overshoot takes no further word.
function dragged(from, to) {
  const lineHeight = parseFloat(getComputedStyle(passage).lineHeight);
  const [across, down] = [to.pageX - from.pageX, to.pageY - from.pageY];
  const onward = Math.abs(down) < lineHeight / 2 ? Math.sign(across) : Math.sign(down) * stepOf("ArrowRight", passage);
  const wordAt = (point, inward) => nearest(point.pageX - scrollX + inward * OVERSHOOT, point.pageY - scrollY).at;
  return { anchor: wordAt(from, onward), focus: wordAt(to, -onward) };
}

passage.onpointerdown = (down) => {
  if (down.button !== 0 || down.ctrlKey || !taskOf(page).item) return; // Ctrl is a Mac's right button
  passage.setPointerCapture(down.pointerId);
  const isDrag = (event) => Math.hypot(event.pageX - down.pageX, event.pageY - down.pageY) >= SHORTEST_DRAG;
  const end = () => {
    passage.onpointermove = passage.onpointerup = passage.onpointercancel = null;
    change(selected, null);
  };
  passage.onpointermove = (move) => change(selected, isDrag(move) ? dragged(down, move) : null);
  passage.onpointercancel = end; // the finger is scrolling
  passage.onpointerup = (up) => {
    const word = nearest(down.clientX, down.clientY);
    if (isDrag(up)) markMissed(rangeOf(dragged(down, up)));
    else if (word.across <= OVERSHOOT && word.down <= SHORTEST_DRAG) toggle(word.at);
    end();
  };
};

export function render({ server, tasks: { recall: task } }, before) {
  const { item, edits, selection } = task;
  if (item !== before.tasks.recall?.item || edits !== before.tasks.recall.edits) { // not under a dragging finger
    passage.replaceChildren(item ? draw(item, marksOf(task), server.labels) : "Nothing is left to judge.");
  }
  passage.querySelectorAll(".word").forEach((word, at) => {
    word.classList.toggle("selected", Boolean(selection) && holds(rangeOf(selection), { first: at, last: at }));
  });
  $("#next").disabled = !item;
  $("#recall-gauge").replaceChildren(...gauge("recall", server.recall.gauge));
}

$("#next").onclick = (click) => {
  const task = page.tasks.recall;
  const count = (verdict) => marksOf(task).filter((mark) => mark.verdict === verdict).length;
  send("answer", { answer: "recall", drawn: task.item.drawn, right: count("right"), missed: count("missed") }, click);
};
