// Which boxes are found, missed and false. Python has matched them, so this only applies the score.
//
// A `rule` has `least`, the lowest score that counts, and `threshold`, a row in `page.thresholds`.

import { VERDICT_COLOURS, classColour } from "colours.js";
import { comparesBoxes, comparesPoints, page } from "data.js";
import { make } from "dom.js";
import { counted, percent, scoreText } from "words.js";

const COUNTED = ["found", "missed", "false"];

/** The boxes to show, each with its `colour`, its `label`, and any `verdict`, `reason` and `isFaint`. */
export function judged(scene, rule) {
  const predicted = (scene.predicted ?? []).filter((box) => box.score >= rule.least);
  if (!comparesBoxes) {
    const plain = (box) => ({ ...box, colour: classColour(box.name), label: named(box) });
    return [...scene.truth, ...predicted].map(plain);
  }
  return [
    ...scene.truth.map((box, row) => judgedTruth(box, row, scene, rule)),
    ...predicted.map((box) => judgedPrediction(box, scene, rule)),
  ];
}

const named = (box) => ("score" in box ? `${box.name} ${box.score.toFixed(2)}` : box.name);

function withVerdict(box, verdict, reason) {
  const label = verdict === "found" ? named(box) : `${verdict}: ${named(box)}`;
  const isFaint = verdict === "not scored";
  return { ...box, verdict, reason, label, isFaint, colour: VERDICT_COLOURS[verdict] };
}

function judgedTruth(box, row, scene, rule) {
  if (!box.isScored) return withVerdict(box, "not scored", "The model has no such class.");
  const finder = scene.predicted.find((other) => other.hits[rule.threshold] === row);
  if (finder?.score >= rule.least) {
    const reason = `The true box. It was found as ${named(finder)}.`;
    return { ...box, reason, label: box.name, colour: VERDICT_COLOURS.found, isFaint: true };
  }
  const reason = finder
    ? `It would be found from a score of ${scoreText(finder.score)}.`
    : "No box of its class overlaps it enough.";
  return withVerdict(box, "missed", reason);
}

function judgedPrediction(box, scene, rule) {
  if (!box.isScored) return withVerdict(box, "not scored", "The data has no such class.");
  const hit = scene.truth[box.hits[rule.threshold]];
  if (hit) return withVerdict(box, "found", `It has found the true ${hit.name}.`);
  const nearest = scene.truth[box.nearest];
  if (!nearest) return withVerdict(box, "false", "It touches no true box.");
  const overlap = `Its IoU with a true ${nearest.name} is ${box.overlap.toFixed(2)}`;
  if (box.overlap <= page.thresholds[rule.threshold]) {
    return withVerdict(box, "false", `${overlap}, which is too little.`);
  }
  // Two spellings of one class, such as Car and car, have one colour.
  const isAlike = page.anyClass || classColour(nearest.name) === classColour(box.name);
  const fault = isAlike ? "a stronger box has found that" : "its class is wrong";
  return withVerdict(box, "false", `${overlap}, but ${fault}.`);
}

function tally(scene, rule) {
  const verdicts = judged(scene, rule).map((box) => box.verdict);
  const count = (verdict) => verdicts.filter((own) => own === verdict).length;
  return Object.fromEntries(COUNTED.map((verdict) => [verdict, count(verdict)]));
}

/** Higher is worse. */
export function badness(scene, rule) {
  if (comparesPoints) return scene.wrongCount / Math.max(scene.scoredCount, 1);
  const counts = tally(scene, rule);
  return counts.missed + counts.false;
}

/** A scene in a few words. */
export function summary(scene, rule) {
  if (comparesPoints) return `${percent(scene.wrongCount, scene.scoredCount)} of points wrong`;
  if (!comparesBoxes) {
    const count = judged(scene, rule).length;
    return count ? counted(count, "object") : "";
  }
  const parts = Object.entries(tally(scene, rule)).map(([verdict, count]) => {
    const colour = count ? VERDICT_COLOURS[verdict] : "var(--faint)";
    return make("span", { style: `color: ${colour}` }, `${count} ${verdict}`);
  });
  return make("span", { className: "counts" }, ...parts);
}

/** What a user might not guess from the view. */
export function remarks(scene, rule) {
  const weak = (scene.predicted ?? []).filter((box) => box.score < rule.least);
  const said = [];
  if (weak.length) {
    const boxes = counted(weak.length, "weaker box is", "weaker boxes are");
    said.push(`${boxes} hidden, with scores up to ${scoreText(weak[0].score)}.`);
  } else if (scene.predicted?.length === 0) {
    said.push("The model gave no box at any score.");
  }
  if (page.anyClass) said.push("Boxes are matched whatever their class.");
  return said;
}
