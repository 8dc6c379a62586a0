// What colours mean. Each is written "#rrggbb".

import { page } from "data.js";

export const GREY = "#6b7280";

/** They differ in lightness too, for those who cannot tell red from green. */
export const VERDICT_COLOURS = {
  found: "#2fe0b0",
  missed: "#ffd23c",
  false: "#ff4d6d",
  "not scored": "#98a1b2",
};

const CLASS_COLOURS = new Map(page.classColours);
export const classColour = (name) => CLASS_COLOURS.get(name) ?? GREY;

export const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

const written = (rgb) =>
  `#${rgb.map((part) => Math.round(part).toString(16).padStart(2, 0)).join("")}`;

/** Steps of the golden angle never return to an earlier hue. */
export function objectColour(row) {
  const hue = 2.39996 * row;
  return written([0, 1, 2].map((part) => 165 + 90 * Math.cos(hue - (2 * Math.PI * part) / 3)));
}

// Scales, from low to high. Beside boxes they are pale, so that the boxes stand out.
export const VIVID = ["#4a4fb0", "#2a8fb5", "#35c28a", "#b5de4a", "#fdf0a0"];
export const PALE = ["#4d5f8a", "#a3b3d1", "#f0f3fa"];

/** The channels at so many even steps along a scale. */
export function steps(scale, count) {
  const stops = scale.map(channels);
  return Array.from({ length: count }, (_, step) => {
    const place = (step / count) * (stops.length - 1);
    const [from, to] = stops.slice(Math.floor(place));
    return from.map((part, i) => part + (to[i] - part) * (place % 1));
  });
}
