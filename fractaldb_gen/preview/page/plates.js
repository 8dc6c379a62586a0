// The words over the view: names, sensors and the grid's metres. None covers another.

import { byId, make } from "dom.js";
import { centreOf, isAhead, outlineOf } from "picking.js";

const ALWAYS_NAMED = 6; // boxes. The others are named once they are large enough.
const LARGE_ENOUGH = 70; // pixels, from corner to corner
const URGENCY = { missed: 1, false: 1 };

/** Mistakes come first, and then the strongest. */
const rank = (box) => (URGENCY[box.verdict] ?? 0) + (box.score ?? 1);

/** Each plate has the pixels at which its middle may be, the best first. */
function namePlates(boxes, viewport) {
  const named = boxes.filter((box) => !box.isFaint).sort((a, b) => rank(b) - rank(a));
  return named.flatMap((box, place) => {
    const outline = outlineOf(box, viewport);
    if (!outline) return [];
    const [left, top, right, bottom] = outline;
    if (place >= ALWAYS_NAMED && Math.hypot(right - left, bottom - top) < LARGE_ENOUGH) return [];
    const [x] = viewport.project(centreOf(box));
    const element = make("span", { className: "name", style: `color: ${box.colour}` }, box.label);
    return { element, places: [top - 9, top + 10, bottom + 9].map((y) => [x, y]) };
  });
}

function sensorPlate(sensor, isFirst, viewport) {
  const element = make(
    "span",
    { className: "sensor" },
    "▲",
    make("span", {}, isFirst ? "sensor" : ""),
  );
  return { element, places: [viewport.project(sensor)].filter(isAhead) };
}

/** At the line's nearer end. */
function tickPlate({ words, ends }, viewport) {
  const pixels = ends.map((end) => viewport.project(end)).filter(isAhead);
  const places = pixels
    .sort((a, b) => b[1] - a[1])
    .slice(0, 1)
    .map(([x, y]) => [x, y + 9]);
  return { element: make("span", { className: "tick" }, words), places };
}

const overlap = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

function spotOf(element) {
  const [own, stage] = [element, byId("stage")].map((each) => each.getBoundingClientRect());
  return new DOMRect(own.x - stage.x, own.y - stage.y, own.width, own.height);
}

export function drawPlates({ named, sensors, grid }, viewport) {
  const plates = [
    ...namePlates(named, viewport),
    ...sensors.map((sensor, row) => sensorPlate(sensor, row === 0, viewport)),
    ...grid.map((line) => tickPlate(line, viewport)),
  ];
  byId("plates").replaceChildren(...plates.map((plate) => plate.element));
  const sizes = plates.map(({ element }) => [element.offsetWidth, element.offsetHeight]);

  const taken = [spotOf(byId("notice")), spotOf(byId("views"))];
  const isFree = (spot) => !taken.some((other) => overlap(spot, other));
  const fits = ({ left, top, right, bottom }) =>
    left >= 0 && top >= 0 && right <= viewport.width && bottom <= viewport.height;
  plates.forEach(({ element, places }, i) => {
    const [width, height] = sizes[i];
    const spots = places.map(([x, y]) => new DOMRect(x - width / 2, y - height / 2, width, height));
    const spot = spots.filter(fits).find(isFree);
    if (!spot) return element.remove();
    taken.push(spot);
    Object.assign(element.style, { left: `${spot.left}px`, top: `${spot.top}px` });
  });
}
