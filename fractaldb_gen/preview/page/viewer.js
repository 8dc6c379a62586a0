"use strict";

const element = (id) => document.getElementById(id);
const { scenes, palette } = JSON.parse(element("data").textContent);
const GREY = palette.pop();
const FIRST_VIEW = { eye: { x: 0.55, y: -1.3, z: 0.85 }, up: { x: 0, y: 0, z: 1 } };
const MOST_METRES_IN_VIEW = 40; // at first
const hasPane = { truth: scenes[0].boxes, predicted: scenes[0].predicted };
const panes = Object.keys(hasPane).filter((pane) => hasPane[pane]);

let place = 0;
let camera = FIRST_VIEW;

// Colours

const rgb = (colour) => `rgb(${colour})`;
const colourAt = (row) => (row < 0 ? GREY : palette[row % palette.length]);

/** A name keeps its colour from scene to scene, and in both panes. */
const namesSeen = new Map();
function colourOf(name) {
  if (name === null) return GREY;
  if (!namesSeen.has(name)) namesSeen.set(name, namesSeen.size);
  return colourAt(namesSeen.get(name));
}

/** A marker whose points take their row's colour. A scale is far quicker than a colour for each. */
function byRow(rows, colours) {
  const stops = [...colours, GREY].map((colour, row) => [row / colours.length, rgb(colour)]);
  return { color: rows, colorscale: stops, cmin: 0, cmax: colours.length };
}

function ownColours(scene) {
  const bytes = unpacked(scene.colour, Uint8Array);
  return Array.from({ length: bytes.length / 3 }, (_, i) => rgb(bytes.subarray(3 * i, 3 * i + 3)));
}

function pointColours(scene, predicted, heights) {
  const colouring = element("colouring").value;
  if (colouring === "height") return { color: heights, colorscale: "Viridis" };
  if (colouring === "colour") return { color: ownColours(scene) };
  if (colouring === "intensity") {
    return { color: unpacked(scene.intensity, Float32Array), colorscale: "Viridis" };
  }
  const classes = predicted ? predicted.classes : scene.classes;
  if (classes && (colouring === "class" || predicted)) {
    return byRow(unpacked(classes.rows, Int16Array), classes.names.map(colourOf));
  }
  if (predicted) return { color: rgb(GREY) };
  const rows = unpacked(scene.objects, Int16Array).map((row) => row + 1);
  return byRow(rows, [GREY, ...scene.boxes.map((_, row) => colourAt(row))]);
}

// Traces

function unpacked(text, Type) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Type(bytes.buffer);
}

function trace(points, style) {
  const [x, y, z] = [0, 1, 2].map((axis) => points.map((point) => point && point[axis]));
  return { type: "scatter3d", x, y, z, hoverinfo: "skip", ...style };
}

function cloudTrace(scene, predicted) {
  const [x, y, z] = scene.xyz.map((axis) => unpacked(axis, Float32Array));
  const marker = { size: x.length > 10000 ? 1 : 1.5, ...pointColours(scene, predicted, z) };
  return trace([], { x, y, z, mode: "markers", marker });
}

/** All boxes are one line, which a null interrupts. */
function boxTrace(boxes, colours) {
  const ends = boxes.map((box) => box.lines.flatMap((line) => [...line, null]));
  const color = ends.flatMap((own, row) => own.map(() => colours[row]));
  return trace(ends.flat(), { mode: "lines", line: { color, width: 3 } });
}

function sensorTrace(scene) {
  const marker = { symbol: "diamond", size: 4, color: "black" };
  return trace(scene.viewpoints, { mode: "markers", marker });
}

function nameplate(box, color) {
  const words = box.score === undefined ? box.name : `${box.name} ${box.score.toFixed(2)}`;
  const text = words.replace(/[&<>$]/g, (sign) => `&#${sign.charCodeAt(0)};`); // plotly reads HTML
  const [x, y, z] = box.top;
  return { x, y, z, text, showarrow: false, yshift: 10, font: { color }, bgcolor: "#ffffffb0" };
}

/** An extent that holds everything, the same in both panes, with a metre as long on each axis. */
function axes(cloud, scene) {
  const boxes = [...(scene.boxes ?? []), ...(scene.predicted?.boxes ?? [])];
  const others = [...boxes.flatMap((box) => box.lines.flat()), ...scene.viewpoints];
  const ranges = [cloud.x, cloud.y, cloud.z].map((values, axis) => {
    const all = [...values, ...others.map((point) => point[axis])];
    const [low, high] = [Math.min, Math.max].map((pick) => all.reduce((a, b) => pick(a, b)));
    return [low - 0.2, high + 0.2];
  });
  const spans = ranges.map(([low, high]) => high - low);
  const inView = Math.min(Math.max(...spans), MOST_METRES_IN_VIEW);
  const [x, y, z] = spans.map((span) => (1.2 * span) / inView);
  const [xaxis, yaxis, zaxis] = ranges.map((range) => ({ range, showspikes: false, color: "#999" }));
  return { xaxis, yaxis, zaxis, aspectmode: "manual", aspectratio: { x, y, z } };
}

// The page

function drawPane(pane) {
  const scene = scenes[place];
  const predicted = pane === "predicted" && scene.predicted;
  const least = element("least").valueAsNumber;
  const boxes = predicted ? predicted.boxes.filter((box) => box.score >= least) : scene.boxes;
  const byObject = element("colouring").value === "object" && !predicted;
  const colours = boxes
    .map((box, row) => (byObject ? colourAt(row) : colourOf(box.name)))
    .map((colour) => rgb(colour.map((channel) => Math.round(0.7 * channel))));

  const cloud = cloudTrace(scene, predicted);
  const traces = [cloud, sensorTrace(scene), boxTrace(element("boxes").checked ? boxes : [], colours)];
  const named = element("names").checked ? boxes : [];
  const annotations = named.map((box, row) => nameplate(box, colours[row]));
  const layout = {
    scene: { ...axes(cloud, scene), annotations, camera, dragmode: "turntable", hovermode: false },
    margin: { l: 0, r: 0, t: 0, b: 0 },
    showlegend: false,
  };
  return Plotly.react(pane, traces, layout, { responsive: true, displayModeBar: false });
}

function drawLegend() {
  const scene = scenes[place];
  const byClass = element("colouring").value === "class";
  const names = [...(byClass ? scene.classes.names : []), ...(scene.predicted?.classes?.names ?? [])];
  const entries = [...new Set(names)].map((name) => {
    const swatch = document.createElement("i");
    swatch.style.background = rgb(colourOf(name));
    const entry = document.createElement("span");
    entry.append(swatch, name ?? "no class");
    return entry;
  });
  const help = "Drag to orbit, scroll to zoom, right-drag to pan. An arrowhead shows a box's heading.";
  element("legend").replaceChildren(...(entries.length ? entries : [help]));
}

function draw(which = panes) {
  element("title").textContent = scenes[place].title;
  element("previous").disabled = place === 0;
  element("next").disabled = place === scenes.length - 1;
  element("least-text").value = element("least").valueAsNumber.toFixed(2);
  drawLegend();
  return Promise.all(which.map(drawPane));
}

function step(by) {
  place = Math.min(Math.max(place + by, 0), scenes.length - 1);
  draw();
}

/** Both panes turn together. `update` is not reported back, as `relayout` would be. */
function follow(pane) {
  element(pane).on("plotly_relayout", (change) => {
    const moved = change["scene.camera"];
    if (!moved) return;
    camera = moved;
    for (const other of panes.filter((name) => name !== pane)) {
      Plotly.update(other, {}, { "scene.camera": camera });
    }
  });
}

element("beside").hidden = element("truth-title").hidden = !hasPane.predicted;
element("truth").parentElement.hidden = !hasPane.truth;
element("slider").hidden = !scenes[0].predicted || Boolean(scenes[0].predicted.classes);
for (const attribute of ["colour", "intensity"]) {
  if (scenes[0][attribute]) element("colouring").add(new Option(attribute));
}
if (hasPane.predicted) element("colouring").value = hasPane.truth ? "class" : "height";

element("previous").onclick = () => step(-1);
element("next").onclick = () => step(1);
element("least").oninput = () => draw(["predicted"]);
for (const id of ["colouring", "boxes", "names"]) element(id).onchange = () => draw();
document.onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && !event.target.matches("select, [type=range]")) step(by);
};
draw().then(() => panes.forEach(follow));
