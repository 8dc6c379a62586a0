// What the colours in the view stand for.

import { VERDICT_COLOURS, classColour } from "colours.js";
import { comparesBoxes } from "data.js";
import { byId, key, make } from "dom.js";

const MEANINGS = { found: "found, with the true box faint" };

const hiddenVerdicts = new Set();

/** A true box that was found has no verdict of its own, and goes with its finder's. */
export const isTicked = (box) => !comparesBoxes || !hiddenVerdicts.has(box.verdict ?? "found");

function verdictSwitch(verdict, onChange) {
  const colour = VERDICT_COLOURS[verdict];
  const tick = make("input", { type: "checkbox", checked: !hiddenVerdicts.has(verdict) });
  tick.style.accentColor = colour;
  tick.onchange = () => {
    hiddenVerdicts[tick.checked ? "delete" : "add"](verdict);
    onChange();
  };
  return make(
    "label",
    { className: "key", style: `color: ${colour}` },
    tick,
    MEANINGS[verdict] ?? verdict,
  );
}

function boxKeys(boxes, onChange) {
  if (!comparesBoxes) {
    const names = new Set(boxes.map((box) => box.name));
    return [...names].map((name) => key(classColour(name), name, "box"));
  }
  const verdicts = new Set([
    "found",
    "missed",
    "false",
    ...boxes.map((box) => box.verdict ?? "found"),
  ]);
  return [...verdicts].map((verdict) => verdictSwitch(verdict, onChange));
}

/** `ofPoints` is the legend of the colouring of this name. `onChange` follows a tick. */
export function drawLegend(boxes, colouring, ofPoints, onChange) {
  const group = (words, keys) => (keys.length ? [make("b", {}, words), ...keys] : []);
  const isRepeated = !comparesBoxes && ["class", "object"].includes(colouring);
  const ofBoxes = isRepeated ? [] : boxKeys(boxes, onChange);
  byId("legend").replaceChildren(
    ...group("Boxes", ofBoxes),
    ...group(`Points by ${colouring}`, ofPoints),
  );
}
