// The ways to colour points. Each gives `at`, the channels of a point by its row, and its legend.

import { GREY, PALE, VERDICT_COLOURS, VIVID } from "colours.js";
import { channels, classColour, objectColour, steps } from "colours.js";
import { hasDetector, page } from "data.js";
import { key, make } from "dom.js";
import { rounded } from "words.js";

const MOST_CLASSES = 60; // whose colours can be told apart
const STEPS = 256;
const LIGHTENED = Array.from({ length: 256 }, (_, part) => 255 * (part / 255) ** 0.7);
const BRIGHTEST = 0.98; // the share of intensities within their scale: a reflector is far above

function byRow(rows, colours, legend) {
  const table = colours.map(channels);
  return { at: (row) => table[rows[row]], legend };
}

function byClass({ names, rows }) {
  const legend = [...new Set(names)].map((name) => key(classColour(name), name ?? "no class"));
  return byRow(rows, names.map(classColour), legend);
}

function byObject({ objects }, scene) {
  const colours = scene.truth.map((_, row) => objectColour(row));
  const legend = scene.truth.map((box, row) => key(colours[row], box.name));
  const rows = objects.map((row) => row + 1);
  return byRow(rows, [GREY, ...colours], [...legend, key(GREY, "no object")]);
}

function byMistake({ isWrong, classes }) {
  const kinds = { right: VERDICT_COLOURS.found, wrong: VERDICT_COLOURS.false, "no class": GREY };
  const unlabelled = classes.names.indexOf(null);
  const rows = isWrong.map((wrong, row) => (classes.rows[row] === unlabelled ? 2 : wrong));
  const legend = Object.entries(kinds).map(([words, colour]) => key(colour, words));
  return byRow(rows, Object.values(kinds), legend);
}

function byValue(valueAt, low, high, unit) {
  const scale = hasDetector ? PALE : VIVID;
  const table = steps(scale, STEPS);
  const stepOf = (value) => Math.floor((STEPS * (value - low)) / (high - low));
  const bar = make("i", {
    className: "scale",
    style: `background: linear-gradient(90deg, ${scale})`,
  });
  const [from, to] = [low, high].map((end) => `${rounded(end)}${unit}`);
  return {
    at: (row) => table[Math.min(Math.max(stepOf(valueAt(row)), 0), STEPS - 1)],
    legend: [make("span", { className: "key" }, from, bar, to)],
  };
}

function byIntensity({ intensity }) {
  const top = intensity.toSorted()[Math.floor(BRIGHTEST * intensity.length)] || 1;
  return byValue((row) => intensity[row], 0, top, "");
}

function byHeight({ xyz }, { frame }) {
  return byValue((row) => xyz[3 * row + 2], frame.low[2], frame.high[2], " m");
}

/** A little lighter, or dark things would be lost on the dark stage. */
function ownColours({ colours }) {
  return { at: (row) => [0, 1, 2].map((part) => LIGHTENED[colours[3 * row + part]]), legend: [] };
}

/** Each with the array that it needs. The first that a scene has is its default. */
const COLOURINGS = {
  "right or wrong": ["isWrong", byMistake],
  "predicted class": ["predictedClasses", (cloud) => byClass(cloud.predictedClasses)],
  "own colour": ["colours", ownColours],
  intensity: ["intensity", byIntensity],
  height: ["xyz", byHeight],
  class: ["classes", (cloud) => byClass(cloud.classes)],
  object: ["objects", byObject],
};

export function colouringsOf(scene) {
  return Object.keys(COLOURINGS).filter((name) => scene.arrays.includes(COLOURINGS[name][0]));
}

/** With nothing of their own to show and no model, points show their labels. */
export function defaultColouring(scene) {
  const [first] = colouringsOf(scene);
  const hasBoxes = page.scenes.some((each) => each.truth.length);
  const hasLabels = hasBoxes && scene.arrays.includes("classes");
  if (first !== "height" || hasDetector || !hasLabels) return first;
  return page.classColours.length > MOST_CLASSES ? "object" : "class";
}

export const colouring = (name, cloud, scene) => COLOURINGS[name][1](cloud, scene);
