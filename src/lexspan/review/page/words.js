// Drawing text. Users' words reach the page only as text nodes, never as markup.

const HUES = [200, 36, 290, 140, 235, 350, 75, 170];

export const $ = (selector) => document.querySelector(selector);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const isolated = (text) => element("bdi", {}, text);
export const row = (...cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
export const chip = (label, labels) => tinted(element("mark", { dir: "auto" }, label), label, labels);

// Give a node its text, or hide it if there is none.
export const tell = (node, text) => Object.assign(node, { hidden: !text, textContent: text || "" });

export function tinted(made, label, labels) {
  made.style.setProperty("--hue", HUES[Math.max(labels.indexOf(label), 0) % HUES.length]);
  return made;
}

// An excerpt's words, with marks that each have a `first` and a `last` word. A mark that starts inside another
// is drawn within it. A word, or a mark's label, has its number as `at`; the "…" of a cut line is no word.
export function draw(excerpt, marks, labels, { named = true } = {}) {
  const whole = document.createDocumentFragment();
  const open = [{ node: whole, mark: { last: Infinity } }];
  const starting = Map.groupBy(marks.toSorted((a, b) => b.last - a.last), (mark) => mark.first);
  excerpt.words.forEach(({ space, text }, at) => {
    open.at(-1).node.append(space);
    for (const mark of starting.get(at) ?? []) {
      const node = tinted(element("mark", { className: mark.verdict ?? "", dir: "auto" }), mark.label, labels);
      open.at(-1).node.append(node);
      open.push({ node, mark });
    }
    open.at(-1).node.append(element("span", { className: "word", at }, text));
    while (open.at(-1).mark.last <= at) {
      const { node, mark } = open.pop();
      if (named) node.append(element("small", { at }, mark.label));
    }
  });
  if (excerpt.cut_before) whole.prepend("…");
  if (excerpt.cut_after) whole.append("…");
  return whole;
}

export const sameWords = (one, other) => one.first === other.first && one.last === other.last;
export const holds = (outer, inner) => outer.first <= inner.first && inner.last <= outer.last;

export function spelled(words, { first, last }) {
  return words.slice(first, last + 1).map(({ space, text }) => space + text).join("").trim().replace(/\s+/g, " ");
}

// 1 if an arrow key points along a node's text, -1 if against it, and 0 for any other key.
export function stepOf(key, node) {
  return ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0) * (node.matches(":dir(rtl)") ? -1 : 1);
}
