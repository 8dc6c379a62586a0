// Where the scene is seen from. A `view` is deck.gl's state of an OrbitView.

import { pointAt } from "data.js";

export const ORBIT = new deck.OrbitView({ orbitAxis: "Z", fovy: 35, near: 0.02 });

const FILLED = 0.88; // of the stage's width or height
const GLANCE = 2000; // points
const FITTINGS = 5; // each brings the frame closer to filling the stage
const ZOOMS = [-4, 16]; // a metre is 2 ** zoom pixels

export const viewportOf = (view, size) => ORBIT.makeViewport({ ...size, viewState: view });

/** The left, top, right and bottom of some pixels. */
export function boundsOf(pixels) {
  const along = (axis, pick) =>
    pixels.reduce((end, pixel) => pick(end, pixel[axis]), pixels[0][axis]);
  return [along(0, Math.min), along(1, Math.min), along(0, Math.max), along(1, Math.max)];
}

/** A view that the boxes and the points within a scene's frame fill. */
export function framed(frame, cloud, boxes, size, fromAbove) {
  const { low, high } = frame;
  const isFramed = (point) =>
    point.every((value, axis) => low[axis] <= value && value <= high[axis]);
  const rowOf = (i) => Math.floor((i * cloud.count) / GLANCE);
  const sample = Array.from({ length: GLANCE }, (_, i) => pointAt(cloud, rowOf(i)));
  const shown = [...sample.filter(isFramed), ...boxes.flatMap((box) => box.lines.flat())];

  const diagonal = Math.hypot(...low.map((start, axis) => high[axis] - start));
  let view = {
    target: low.map((start, axis) => (start + high[axis]) / 2),
    zoom: Math.log2(Math.min(size.width, size.height) / diagonal),
    rotationX: fromAbove ? 90 : frame.tilt,
    rotationOrbit: fromAbove ? 0 : -frame.turn,
  };
  for (let i = 0; i < FITTINGS && shown.length; i++) view = fitted(view, shown, size);
  return view;
}

function fitted(view, points, size) {
  const viewport = viewportOf(view, size);
  const [left, top, right, bottom] = boundsOf(points.map((point) => viewport.project(point)));
  const room = FILLED * Math.min(size.width / (right - left), size.height / (bottom - top));
  const [, , depth] = viewport.project(view.target);
  const target = viewport.unproject([(left + right) / 2, (top + bottom) / 2, depth]);
  // Perspective enlarges what is near faster than the zoom does, so it closes in by halves.
  const factor = room > 1 ? Math.sqrt(Math.min(room, 4)) : room;
  return { ...view, target, zoom: view.zoom + Math.log2(factor) };
}

/** Nearer by a factor, with the point `aim` at the same pixel. Turning is soon about it too. */
export function zoomed(view, aim, factor) {
  const zoom = Math.min(Math.max(view.zoom + Math.log2(factor), ZOOMS[0]), ZOOMS[1]);
  const shrink = 2 ** (view.zoom - zoom);
  const target = view.target.map((value, axis) => aim[axis] + (value - aim[axis]) * shrink);
  return { ...view, target, zoom };
}
