// What the colours in the view stand for.

import { VERDICT_COLOURS, classColour } from "colours.js";
import { comparesBoxes } from "data.js";
import { byId, key, make } from "dom.js";

const MEANINGS = {
  found: "found, with the true box faint",
  missed: "missed",
  false: "false",
  "not scored": "not scored",
};

function boxKeys(boxes) {
  if (comparesBoxes) {
    const applies = (verdict) =>
      verdict !== "not scored" || boxes.some((box) => box.verdict === verdict);
    const verdicts = Object.keys(MEANINGS).filter(applies);
    return verdicts.map((verdict) => key(VERDICT_COLOURS[verdict], MEANINGS[verdict], "box"));
  }
  const names = new Set(boxes.map((box) => box.name));
  return [...names].map((name) => key(classColour(name), name, "box"));
}

/** `ofPoints` is the legend of the colouring of this name. */
export function drawLegend(boxes, colouring, ofPoints) {
  const group = (words, keys) => (keys.length ? [make("b", {}, words), ...keys] : []);
  const isRepeated = !comparesBoxes && ["class", "object"].includes(colouring);
  const ofBoxes = isRepeated ? [] : boxKeys(boxes);
  byId("legend").replaceChildren(
    ...group("Boxes", ofBoxes),
    ...group(`Points by ${colouring}`, ofPoints),
  );
}
