// The figure under the Precision and Recall views.

import { counted, element } from "./words.js";

const ADVICE = { precision: "Fifty verdicts give a fair idea.", recall: "Go on until about fifty names have passed." };
const percent = (share) => `${Math.round(100 * share)}%`;
const hint = (text) => element("p", { className: "hint" }, text);

function figure(kind, { right, total, interval, judged }) {
  if (!total) return [hint(`The ${kind} appears here. ${ADVICE[kind]}`)];
  const scale = element("div", { className: "scale" });
  for (const [name, share] of Object.entries({ low: interval[0], high: interval[1], share: right / total })) {
    scale.style.setProperty(`--${name}`, `${100 * share}%`);
  }
  const basis = kind === "recall" ? `found, in ${counted(judged, "passage")}` : "right";
  return [
    element("p", {}, element("b", {}, percent(right / total)), ` ${kind}`),
    scale,
    hint(`95% interval: ${interval.map(percent).join(" to ")}. ${right} of ${total} ${basis}.`),
  ];
}

export function gauge(kind, measured) {
  const { waiting, outdated } = measured;
  const parts = figure(kind, measured);
  if (waiting) {
    parts.push(hint(`The text or the model has changed, so new items were drawn. Judge them, and ${counted(waiting, "earlier verdict")} will count again.`));
  }
  if (outdated) parts.push(hint(`Left out: ${counted(outdated, "verdict")} on text or mentions that have since changed.`));
  return parts;
}
