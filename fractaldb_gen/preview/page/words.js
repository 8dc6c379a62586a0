// Numbers as a person reads them.

export const whole = (number) => number.toLocaleString("en");

export const percent = (part, all) => (all ? `${((100 * part) / all).toFixed(1)}%` : "–");

export const rounded = (number) => number.toLocaleString("en", { maximumSignificantDigits: 2 });

/** Rounded down, so that a box under the slider's score never seems to reach it. */
export const scoreText = (score) => (Math.floor(100 * score) / 100).toFixed(2);

export const counted = (count, one, many = `${one}s`) =>
  `${whole(count)} ${count === 1 ? one : many}`;

/** To the centimetre, or to the millimetre if it is small. */
export function sizeText(sides) {
  const decimals = Math.max(...sides) < 0.5 ? 3 : 2;
  return `${sides.map((side) => side.toFixed(decimals)).join(" × ")} m`;
}
