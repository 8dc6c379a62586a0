// What Python has put in the page. `entries.py` says what a scene has.

import { byId } from "dom.js";

export const page = JSON.parse(byId("data").textContent);

export const isOfDataset = page.split !== null;
export const hasDetector = "predicted" in page.scenes[0];
export const comparesBoxes = page.scenes[0].isMatched === true;
export const comparesPoints = "isWrong" in page.scenes[0];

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

/** A scene's arrays. They are unpacked only when it is shown, so a long page opens as soon. */
export function cloudOf(scene) {
  const xyz = unpacked(scene.xyz, Float32Array);
  const intensity = unpacked(scene.intensity, Uint16Array);
  return {
    count: xyz.length / 3,
    xyz,
    colours: unpacked(scene.colours, Uint8Array),
    intensity: intensity && new Float32Array(intensity).map((value) => value / 65535),
    objects: unpacked(scene.objects, Int16Array),
    isWrong: unpacked(scene.isWrong, Uint8Array),
    classes: classesOf(scene.classes),
    predictedClasses: classesOf(scene.predictedClasses),
  };
}

export const pointAt = (cloud, row) => [...cloud.xyz.subarray(3 * row, 3 * row + 3)];
