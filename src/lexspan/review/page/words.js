// Drawing text. Users' words reach the page only as text nodes, never as markup.

const HUES = [200, 36, 290, 140, 235, 350, 75, 170];

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function tinted(made, label, labels) {
  made.style.setProperty("--hue", HUES[Math.max(labels.indexOf(label), 0) % HUES.length]);
  return made;
}

// `words` are [space before, word] pairs, and each mark has the first and last of its words.
// A mark that starts inside another is drawn within it.
export function draw(words, marks, labels, { named = true } = {}) {
  const open = [{ node: document.createDocumentFragment(), mark: { last: Infinity } }];
  const starting = Map.groupBy(marks.toSorted((a, b) => b.last - a.last), (mark) => mark.first);
  words.forEach(([space, word], at) => {
    open.at(-1).node.append(space);
    for (const mark of starting.get(at) ?? []) {
      const node = tinted(element("mark", { className: mark.state ?? "", mark }), mark.label, labels);
      open.at(-1).node.append(node);
      open.push({ node, mark });
    }
    open.at(-1).node.append(element("span", { className: "word", at }, word));
    while (open.at(-1).mark.last <= at) {
      const { node, mark } = open.pop();
      if (named) node.append(element("small", {}, mark.label));
    }
  });
  return open[0].node;
}

export function spelled(words, { first, last }) {
  return words.slice(first, last + 1).flat().join("").trim().replace(/\s+/g, " ");
}

// A tagged text as words and marks. Offsets count code points, which strings here do not.
export function pieces(text, entities) {
  const points = [...text];
  const edges = [...new Set([0, points.length, ...entities.flatMap((e) => [e.start, e.end])])].sort((a, b) => a - b);
  const place = new Map(edges.map((edge, at) => [edge, at]));
  return {
    words: edges.slice(1).map((end, at) => ["", points.slice(edges[at], end).join("")]),
    marks: entities.map((e) => ({ first: place.get(e.start), last: place.get(e.end) - 1, label: e.label })),
  };
}
