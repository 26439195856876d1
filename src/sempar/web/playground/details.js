// The panels about one candidate: its answer, its tree and its alignments.

import { element, note, scroller } from "./dom.js";

const ALIGNMENTS = {
  attention: ["Attention", "Where the parser looks at each step."],
  reconstruction: ["Reconstruction", "Which tokens give back each word."],
  matching: ["Matching", "Which words go with each token."],
};

export function panels(details) {
  const maps = Object.entries(details.alignments).map(([name, alignment]) => {
    const [title, caption] = ALIGNMENTS[name] ?? [name, ""];
    return panel("alignment", title, note(caption), scroller(title, heatMap(alignment)));
  });
  if (details.unaligned) maps.push(panel("alignment", "Alignments", note(`None are shown: ${details.unaligned}.`)));
  return [
    panel("syntax", "Syntax tree", ...syntax(details)),
    maps.length ? element("div", { class: "maps" }, maps) : "",
  ];
}

const panel = (kind, title, ...content) =>
  element("section", { class: kind, "aria-label": title }, element("h2", {}, title), content);

const fault = (text) => element("p", { class: "fault" }, text);

export const answer = (details) =>
  "rows" in details || "error" in details ? [element("h2", {}, "Answer"), ...result(details)] : [];

function result({ rows, count, error }) {
  if (error !== undefined) return [fault(`It fails: ${error}`)];
  if (!count) return [note("It runs, and gives nothing.")];
  const cell = (text) => element("td", text === null ? { class: "null" } : {}, text ?? "null");
  const table = element("table", { class: "rows" }, rows.map((row) => element("tr", {}, row.map(cell))));
  const counted = count === 1 ? "1 row" : `${count.toLocaleString("en")} rows`;
  return [note(count > rows.length ? `The first ${rows.length} of ${counted}` : counted), scroller("Rows", table)];
}

function syntax({ tree, fault: cause }) {
  if (!tree) return [fault(`It has no tree: ${cause}`)];
  if (tree.constructor === "Sequence" && tree.children.every((child) => "token" in child)) {
    return [note("In this language a tree is a flat list of tokens."),
      element("p", { class: "tokens" }, tree.children.map(label))];
  }
  return [scroller("Tree", element("ul", { class: "tree" }, branch(tree)))];
}

const label = (node) =>
  "token" in node ? element("code", { class: "token" }, node.token) : element("span", { class: "node" }, node.constructor);

const branch = (node) => element("li", {},
  node.field ? element("span", { class: "field" }, node.field) : "",
  label(node),
  node.children?.length ? element("ul", {}, node.children.map(branch)) : "");

function heatMap({ rows, columns, weights }) {
  const cell = (row, column, weight) => {
    const percent = `${Math.round(100 * weight)}%`;
    return element("td", { "--share": weight, title: `${row} → ${column}: ${percent}`, "aria-label": percent });
  };
  return element("table", { class: "heat" },
    element("thead", {}, element("tr", {}, element("td"),
      columns.map((column) => element("th", { scope: "col" }, element("span", {}, column))))),
    element("tbody", {}, rows.map((row, i) => element("tr", {},
      element("th", { scope: "row" }, row),
      columns.map((column, j) => cell(row, column, weights[i][j]))))));
}
