export const find = (selector) => document.querySelector(selector);

/** The only way in which text reaches the page: strings become text nodes, so nothing is ever read as markup. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}
