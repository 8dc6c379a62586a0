// The floor's lines, and the metres at their ends.

const MOST_TILES = 12; // along the frame's longer side

/** The least of 1, 2, 5, 10 and so on, or their tenths, that is at least so long. */
function roundLength(length) {
  const power = 10 ** Math.floor(Math.log10(length));
  return power * [1, 2, 5, 10].find((times) => times * power >= length);
}

export function gridOf({ low, high, floor }) {
  const tile = roundLength(Math.max(high[0] - low[0], high[1] - low[1]) / MOST_TILES);
  const [xs, ys] = [0, 1].map((axis) => {
    const first = Math.floor(low[axis] / tile);
    const length = Math.ceil(high[axis] / tile) - first + 1;
    return Array.from({ length }, (_, i) => Number(((first + i) * tile).toPrecision(6)));
  });
  return [
    ...xs.map((x) => ({ words: `x ${x} m`, ends: [ys[0], ys.at(-1)].map((y) => [x, y, floor]) })),
    ...ys.map((y) => ({ words: `y ${y} m`, ends: [xs[0], xs.at(-1)].map((x) => [x, y, floor]) })),
  ];
}
