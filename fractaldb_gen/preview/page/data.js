// What Python has put in the page. `entries.py` says what a scene has.

import { byId } from "dom.js";

export const page = JSON.parse(byId("data").textContent);

export const isOfDataset = page.split !== null;
export const hasDetector = "predicted" in page.scenes[0];
export const comparesBoxes = page.scenes[0].isMatched === true;
export const comparesPoints = "wrongCount" in page.scenes[0];

export const titleOf = (scene) => scene.name ?? `Scene ${scene.row}`;

function unpacked(text, Type) {
  if (text === undefined) return undefined;
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Type(bytes.buffer);
}

function classesOf(packed) {
  return packed && { names: packed.names, rows: unpacked(packed.rows, Int16Array) };
}

const elementOf = (scene) => byId(`cloud-${scene.row}`);

/** A long page shows its first scene while the browser is still reading the others' points. */
export const hasArrived = (scene) => Boolean(elementOf(scene)?.nextSibling);

/** A scene's arrays, which are unpacked only when it is shown. */
export function cloudOf(scene) {
  const packed = JSON.parse(elementOf(scene).textContent);
  const xyz = unpacked(packed.xyz, Float32Array);
  const intensity = unpacked(packed.intensity, Uint16Array);
  return {
    count: xyz.length / 3,
    xyz,
    colours: unpacked(packed.colours, Uint8Array),
    intensity: intensity && new Float32Array(intensity).map((value) => value / 65535),
    objects: unpacked(packed.objects, Int16Array),
    isWrong: unpacked(packed.isWrong, Uint8Array),
    classes: classesOf(packed.classes),
    predictedClasses: classesOf(packed.predictedClasses),
  };
}

export const pointAt = (cloud, row) => [...cloud.xyz.subarray(3 * row, 3 * row + 3)];
