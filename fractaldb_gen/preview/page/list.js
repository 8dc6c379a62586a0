// The list of scenes, with its search and its order.

import { isOfDataset, page, titleOf } from "data.js";
import { byId, make } from "dom.js";
import { badness, judged, summary } from "verdicts.js";
import { whole } from "words.js";

/** The scenes that are listed, and that the arrows step through. */
export function listed(rule) {
  const wanted = byId("search").value.trim().toLowerCase();
  const wordsOf = (scene) => [titleOf(scene), ...judged(scene, rule).map((box) => box.name)];
  const isWanted = (scene) => wordsOf(scene).some((word) => word.toLowerCase().includes(wanted));
  const scenes = page.scenes.filter(isWanted).sort((a, b) => a.row - b.row);
  if (!byId("worst").checked) return scenes;
  const ranks = new Map(scenes.map((scene) => [scene, badness(scene, rule)]));
  return scenes.sort((a, b) => ranks.get(b) - ranks.get(a));
}

export function sceneItem(scene, rule, open, isCurrent = false) {
  const words = [make("span", {}, titleOf(scene)), make("small", {}, summary(scene, rule))];
  return make(
    "li",
    {},
    make("button", { onclick: () => open(scene), ariaCurrent: isCurrent }, ...words),
  );
}

export function drawList(scenes, current, rule, open) {
  const items = scenes.map((scene) => sceneItem(scene, rule, open, scene === current));
  byId("list").replaceChildren(...items);
  items[scenes.indexOf(current)]?.scrollIntoView({ block: "nearest" });
  byId("held").textContent = [scenes.length ? "" : "Nothing matches.", whatIsHeld()].join(" ");
}

/** Nothing, if the page has all the scenes that there are. */
export function whatIsHeld() {
  if (!isOfDataset || page.scenes.length === page.splitSize) return "";
  const some = `${page.worstFirst ? "the worst " : ""}${whole(page.scenes.length)}`;
  const held = `This page holds ${some} of the ${whole(page.splitSize)} ${page.split} scenes.`;
  return `${held} Make another page with\n--count or --scene.`;
}

/** Such as "10 of 229". */
export function placeOf(scene) {
  if (!isOfDataset) return `${scene.row + 1} of ${page.scenes.length}`;
  return `${whole(scene.row + 1)} of ${whole(page.splitSize)} in ${page.split}`;
}
