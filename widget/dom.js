const SVG = "http://www.w3.org/2000/svg";

/**
 * @template {Element} T
 * @param {T} element
 * @param {Record<string, string>} attributes
 */
function withAttributes(element, attributes) {
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 */
export const make = (tag, attributes) => withAttributes(document.createElement(tag), attributes);

/**
 * @param {string} name
 * @param {string} outline
 */
export function icon(name, outline) {
  const attributes = { class: name, viewBox: "0 0 24 24", "aria-hidden": "true" };
  const svg = withAttributes(document.createElementNS(SVG, "svg"), attributes);
  svg.append(withAttributes(document.createElementNS(SVG, "path"), { d: outline }));
  return svg;
}
