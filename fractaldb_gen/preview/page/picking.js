// What lies under the pointer.

import { boundsOf } from "camera.js";

const REACH = 8; // pixels
const DIRECTLY = 3; // pixels, within which the point in front wins

/** The row of the visible point at a pixel, or -1. */
export function pointUnder([x, y], cloud, top, viewport) {
  const m = viewport.pixelProjectionMatrix; // by columns. Calling `project` for each is too slow.
  let best = { row: -1, gap: REACH, depth: Infinity };
  for (let row = 0; row < cloud.count; row++) {
    const px = cloud.xyz[3 * row];
    const py = cloud.xyz[3 * row + 1];
    const pz = cloud.xyz[3 * row + 2];
    const depth = m[3] * px + m[7] * py + m[11] * pz + m[15];
    if (depth <= 0 || pz > top) continue;
    const across = (m[0] * px + m[4] * py + m[8] * pz + m[12]) / depth - x;
    const down = (m[1] * px + m[5] * py + m[9] * pz + m[13]) / depth - y;
    const gap = Math.max(Math.sqrt(across * across + down * down), DIRECTLY);
    if (gap < best.gap || (gap === best.gap && depth < best.depth)) best = { row, gap, depth };
  }
  return best.row;
}

/** The left, top, right and bottom of a box, or null if part of it is behind the eye. */
export function outlineOf(box, viewport) {
  const pixels = box.lines.flat().map((corner) => viewport.project(corner));
  return pixels.every(isAhead) ? boundsOf(pixels) : null;
}

export const isAhead = ([, , depth]) => Math.abs(depth) < 1;

/** Of the boxes around a pixel, the smallest, since it could be reached nowhere else. */
export function boxUnder([x, y], boxes, viewport) {
  let best = { box: null, area: Infinity };
  for (const box of boxes) {
    const [left, top, right, bottom] = outlineOf(box, viewport) ?? [];
    const area = (right - left) * (bottom - top);
    const isAround = left <= x && x <= right && top <= y && y <= bottom;
    if (isAround && area < best.area) best = { box, area };
  }
  return best.box;
}

export function centreOf(box) {
  const corners = box.lines.slice(0, 8).map(([start]) => start); // of the bottom and the top
  return [0, 1, 2].map((axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / 8);
}
