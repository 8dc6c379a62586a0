// The page's state, and the controls that change it.

import { colouring, colouringsOf, defaultColouring } from "colourings.js";
import { objectColour } from "colours.js";
import { cloudOf, comparesBoxes, comparesPoints, hasArrived, hasDetector } from "data.js";
import { page, titleOf } from "data.js";
import { byId } from "dom.js";
import { drawLegend, isTicked } from "legend.js";
import { drawList, listed, placeOf, whatIsHeld } from "list.js";
import { drawReport } from "report.js";
import { Stage } from "stage.js";
import { judged, remarks, summary } from "verdicts.js";
import { counted, whole } from "words.js";

export const stage = new Stage();
const rule = { least: page.least, threshold: 0 };
let scene;
let cloud;
let chosenColouring; // by the user. It holds in each scene that has it.
let pointLegend;
let waiting; // a timer, for a scene whose points have not arrived

function open(next) {
  clearTimeout(waiting);
  if (!hasArrived(next)) {
    waiting = setTimeout(open, 50, next);
    return;
  }
  scene = next;
  cloud = cloudOf(scene);
  showViewer(true);
  byId("scenes").classList.remove("open");
  byId("title").textContent = titleOf(scene);
  const some = cloud.count < scene.pointCount ? `${whole(cloud.count)} of ` : "";
  byId("place").textContent = `${placeOf(scene)} · ${some}${counted(scene.pointCount, "point")}`;

  const names = colouringsOf(scene);
  byId("colouring").replaceChildren(...names.map((name) => new Option(name)));
  byId("colouring").value = names.includes(chosenColouring)
    ? chosenColouring
    : defaultColouring(scene);
  colourPoints();
  draw();
  stage.frame();
}

function colourPoints() {
  const { at, legend } = colouring(byId("colouring").value, cloud, scene);
  pointLegend = legend;
  stage.setPoints(scene, cloud, at, byId("cut").checked ? scene.frame.cut : Infinity);
}

/** All that depends on the controls, but for the points' colours. */
function draw() {
  const colouredBy = byId("colouring").value;
  let boxes = judged(scene, rule);
  if (colouredBy === "object" && !hasDetector) {
    boxes = boxes.map((box, row) => ({ ...box, colour: objectColour(row) }));
  }
  if (!byId("boxes").checked) boxes = [];
  const shown = boxes.filter(isTicked);
  stage.setBoxes(shown, byId("names").checked ? shown : []);
  drawLegend(boxes, colouredBy, pointLegend, redraw);
  byId("counts").replaceChildren(summary(scene, rule));
  byId("least-text").value = rule.least.toFixed(2);

  const scenes = listed(rule);
  const place = scenes.indexOf(scene);
  drawList(scenes, scene, rule, open);
  byId("previous").disabled = !scenes[place - 1];
  byId("next").disabled = !scenes[place + 1];
  const isLast = place === page.scenes.length - 1;
  byId("notice").textContent = [...remarks(scene, rule), isLast ? whatIsHeld() : ""]
    .join(" ")
    .trim();
  byId("notice").hidden = !byId("notice").textContent;
}

/** After a control has changed. The view stays where it is. */
function redraw() {
  draw();
  stage.label();
}

function step(by) {
  const scenes = listed(rule);
  const next = scenes[scenes.indexOf(scene) + by];
  if (next) open(next);
}

function openFirstListed() {
  const [first] = listed(rule);
  if (first) open(first);
}

function showViewer(isShown) {
  byId("viewer").hidden = !isShown;
  byId("report").hidden = isShown;
}

/** The left and right arrows are the scenes' whatever has the focus, unless text is being edited. */
function onKey(event) {
  const isSearching = event.target === byId("search");
  if (event.ctrlKey || event.metaKey || event.altKey || byId("viewer").hidden) return;
  if (isSearching && event.key === "Enter") {
    event.target.blur();
    return openFirstListed();
  }
  if (isSearching && event.target.value) return;
  const actions = { ArrowLeft: () => step(-1), ArrowRight: () => step(1) };
  if (!isSearching) Object.assign(actions, { r: () => stage.frame(), t: () => stage.frame(true) });
  if (event.key in actions) {
    event.preventDefault();
    actions[event.key]();
  }
}

function connectControls() {
  const recolour = () => {
    colourPoints();
    redraw();
  };
  byId("previous").onclick = () => step(-1);
  byId("next").onclick = () => step(1);
  byId("reset").onclick = () => stage.frame();
  byId("above").onclick = () => stage.frame(true);
  byId("to-report").onclick = () => showViewer(false);
  byId("to-list").onclick = () => byId("scenes").classList.toggle("open");
  byId("worst").onchange = openFirstListed;
  byId("cut").onchange = recolour;
  for (const id of ["boxes", "names", "search"]) byId(id).oninput = redraw;
  byId("colouring").onchange = (event) => {
    chosenColouring = event.target.value;
    recolour();
  };
  byId("least").oninput = (event) => {
    rule.least = event.target.valueAsNumber;
    redraw();
  };
  byId("threshold").onchange = (event) => {
    rule.threshold = event.target.selectedIndex;
    redraw();
  };
  document.onkeydown = onKey;
}

function offerWhatApplies() {
  byId("slider").hidden = !hasDetector;
  byId("least").value = rule.least;
  byId("strictness").hidden = !comparesBoxes;
  byId("threshold").append(...page.thresholds.map((threshold) => new Option(threshold)));
  byId("order").hidden = !(comparesBoxes || comparesPoints);
  byId("worst").checked = page.worstFirst;
  byId("boxes").checked = !page.scenes[0].arrays.includes("predictedClasses");
  byId("to-report").hidden = !page.report;
}

offerWhatApplies();
connectControls();
if (page.report) {
  document.title = "Report";
  drawReport({ ...rule }, open);
  showViewer(false);
} else {
  open(page.scenes[0]);
}
