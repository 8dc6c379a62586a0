// Making elements. A string is always text, so a name can never be markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** A legend's entry. The shape is "dot" for points, or "box". */
export function key(colour, words, shape = "dot") {
  const swatch = make("i", { className: shape, style: `color: ${colour}` });
  return make("span", { className: "key" }, swatch, words);
}
