// Strings become text nodes here and nowhere else, so nothing that a user or a model wrote is read as markup.

export const byId = (id) => document.getElementById(id);

// An attribute named like `--share` sets that CSS property, since the page's policy forbids inline styles.
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat());
  return node;
}

export const note = (text) => element("p", { class: "note" }, text);

// What may overflow must take the focus, or a keyboard could not scroll it.
export const scroller = (label, content) =>
  element("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": label }, content);

export const decimal = (value) => (value <= -0.005 ? "−" : "") + Math.abs(value).toFixed(2);
export const signed = (value) => (value >= 0.005 ? "+" : "") + decimal(value);
