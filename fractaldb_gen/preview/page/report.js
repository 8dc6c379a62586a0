// The scores of `evaluate`, with each class's counts, the confusions and the worst scenes.

import { classColour } from "colours.js";
import { comparesBoxes, page } from "data.js";
import { byId, key, make } from "dom.js";
import { sceneItem } from "list.js";
import { counted, percent, whole } from "words.js";

const named = (name) => key(classColour(name), name);

function share(part, all) {
  return make("span", {}, percent(part, all), make("meter", { value: all ? part / all : 0 }));
}

function table(id, headings, rows) {
  const line = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
  const lines = [line("th", headings), ...rows.map((cells) => line("td", cells))];
  return make("div", { className: "table" }, make("table", { id }, ...lines));
}

function section(heading, words, content) {
  return [make("h2", {}, heading), make("p", { className: "faint" }, words), content];
}

function means() {
  const tile = ([name, value]) => make("div", {}, make("b", {}, value.toFixed(3)), name);
  return make("div", { className: "means" }, ...Object.entries(page.report.means).map(tile));
}

function classes() {
  const scores = comparesBoxes ? page.thresholds.map((threshold) => `AP@${threshold}`) : ["IoU"];
  const rows = page.report.classes.map((own) => [
    named(own.name),
    ...[own.right, own.true - own.right, own.predicted - own.right].map(whole),
    share(own.right, own.predicted),
    share(own.right, own.true),
    ...scores.map((score) => own.scores[score]?.toFixed(3) ?? "–"),
  ]);
  const headings = ["Class", "Found", "Missed", "False", "Precision", "Recall", ...scores];
  const words = comparesBoxes
    ? `Boxes count from a score of ${page.least}, and find a true one at an IoU over ` +
      `${page.thresholds[0]}. AP and the means above take in all scores.`
    : "The counts are of points that have a class.";
  return section("Classes", words, table("classes", headings, rows));
}

function confusions() {
  const totals = new Map(page.report.classes.map((own) => [own.name, own.true]));
  const rows = page.report.confusions.map((pair) => [
    named(pair.true),
    named(pair.predicted),
    whole(pair.count),
    share(pair.count, totals.get(pair.true)),
  ]);
  if (!rows.length) return section("Confusions", "No class was taken for another.", "");
  const headings = [
    "True class",
    "Taken for",
    comparesBoxes ? "Boxes" : "Points",
    "Share of the class",
  ];
  const words = "What was in the right place with the wrong class, the commonest first.";
  return section("Confusions", words, table("confusions", headings, rows));
}

export function drawReport(rule, open) {
  const worst = make("ol", {}, ...page.scenes.map((scene) => sceneItem(scene, rule, open)));
  byId("report").replaceChildren(
    make("h1", {}, page.report.title),
    make("p", { className: "faint" }, counted(page.splitSize, "validation scene")),
    means(),
    ...classes(),
    ...confusions(),
    ...section("Worst scenes", "Choose one to see it.", worst),
  );
}
