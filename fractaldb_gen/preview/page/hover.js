// The note beside the pointer.

import { pointAt } from "data.js";
import { byId, make } from "dom.js";
import { rounded, sizeText } from "words.js";

const GAP = 14; // pixels

function aboutBox(box) {
  const heading = make("div", { style: `color: ${box.colour}` }, box.label);
  const lines = [sizeText(box.size), box.reason].filter(Boolean);
  return [heading, ...lines.map((line) => make("div", {}, line))];
}

function aboutPoint(cloud, row) {
  const nameIn = ({ names, rows }) => names[rows[row]] ?? "no class";
  const parts = [
    cloud.classes && nameIn(cloud.classes),
    cloud.predictedClasses && `predicted ${nameIn(cloud.predictedClasses)}`,
    cloud.intensity && `intensity ${rounded(cloud.intensity[row])}`,
    `at ${pointAt(cloud, row)
      .map((value) => value.toFixed(2))
      .join(" ")} m`,
  ];
  return make("div", { className: "faint" }, `Point: ${parts.filter(Boolean).join(", ")}`);
}

/** Of a box or null, and of a point's row or -1. */
export function showHover([x, y], box, cloud, row) {
  const note = byId("hover");
  note.replaceChildren(...(box ? aboutBox(box) : []), row < 0 ? "" : aboutPoint(cloud, row));
  note.hidden = !box && row < 0;
  const { clientWidth, clientHeight } = note.parentElement;
  const fitsBelow = y + GAP + note.offsetHeight < clientHeight;
  note.style.left = `${Math.min(x + GAP, clientWidth - note.offsetWidth)}px`;
  note.style.top = `${fitsBelow ? y + GAP : y - GAP - note.offsetHeight}px`;
}

export function hideHover() {
  byId("hover").hidden = true;
}
