// What the playground and the report both show of a candidate: its code, its answer, and what decided its place.

import { decimal, element, note, scroller, signed } from "./dom.js";

const GAPS_SHOWN = 6;
const STRING_OR_WORD = /('[^'\n]*'|"[^"\n]*"|(?:\w|\P{ASCII})+)/u;

// Each string or word in another script stands alone, or one that runs right to left would reorder the code.
export const isolated = (text) =>
  text.split(STRING_OR_WORD).map((part) => (/\P{ASCII}/u.test(part) ? element("bdi", { dir: "ltr" }, part) : part));

export const code = (text, attributes = {}) => element("code", attributes, isolated(text));
export const fault = (text) => element("p", { class: "fault" }, isolated(text));
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function answer({ columns, rows, count, error }) {
  if (error !== undefined) return [fault(`It fails: ${error}`)];
  if (!rows) return [];
  const cell = (text) => element("td", text === null ? { class: "null" } : { dir: "auto" }, text ?? "null");
  const table = element("table", { class: "rows" },
    element("thead", {}, element("tr", {}, columns.map((name) => element("th", { scope: "col" }, isolated(name))))),
    element("tbody", {}, rows.map((row) => element("tr", {}, row.map(cell)))));
  const size = count > rows.length ? `The first ${rows.length} of ${counted(count, "row")}` : counted(count, "row");
  return [note(count ? size : "It runs, and gives no rows."), scroller("Rows", table)];
}

// The examples and tests that Python fails when it is run. One with no text is the loading of the program.
export function failedChecks({ count, first }) {
  const line = ([test, why]) =>
    element("p", { class: "fault" }, test ? ["It fails ", code(test)] : "It does not load", ": ", isolated(why));
  return [...first.map(line), ...(count > first.length ? [note(`It fails ${count - first.length} more.`)] : [])];
}

// Why one candidate beat another, in a sentence and in a table. Only differences decide an order, so each gap is
// a column's name, what it adds to the winner's lead, and the two candidates' values.
export function reasoning(gaps, total, meanings) {
  const sentence = element("p", { class: "decided" }, decidingEvidence(gaps, total, meanings));
  return gaps.length ? [sentence, gapTable(gaps, total, meanings)] : [sentence];
}

// A candidate that was too far behind to win has no value from the costly features.
const shorten = (value) => (typeof value === "number" ? decimal(value).replace(/\.00$/, "") : "not measured");
const brief = (values) => values.map(shorten).join("\u00a0against\u00a0");

function decidingEvidence(gaps, total, meanings) {
  if (total <= -0.005) return "The other is not valid or fails to run, which outweighs all the evidence for it.";
  if (total < 0.005) return "No evidence decided: the two score all but the same.";
  if (!gaps.length) return "No one piece of evidence stands out.";
  const sorted = [...gaps].sort((a, b) => b[1] - a[1]);
  const [most, least] = [sorted[0], sorted.at(-1)];
  const say = ([name, , ...values]) => `${meanings[name] || `the feature ${name}`} (${brief(values)})`;
  const decided = `The evidence that ${most[1] > total ? "decided" : "counted most"} was ${say(most)}.`;
  return least[1] < -most[1] / 4 ? `${decided} The other did better on ${say(least)}.` : decided;
}

function gapTable(gaps, total, meanings) {
  const scale = Math.max(Math.abs(total), ...gaps.map(([, gap]) => Math.abs(gap))) || 1;
  const row = (gap, ...label) => element("tr", {},
    element("th", { scope: "row" }, label),
    element("td", { class: "axis" },
      element("div", { class: gap < 0 ? "bar against" : "bar", "--share": Math.abs(gap) / scale })),
    element("td", { class: "number" }, signed(gap)));
  const largest = [...gaps].sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const rest = largest.length > GAPS_SHOWN + 1 ? largest.splice(GAPS_SHOWN) : [];
  const rows = largest.sort((a, b) => b[1] - a[1]).map(([name, gap, ...values]) =>
    row(gap, meanings[name] || name, element("small", {}, meanings[name] ? `${name}: ` : "", brief(values))));
  const title = rest.map(([name, gap]) => `${name} ${signed(gap)}`).join("\n");
  const sum = rest.reduce((sum, [, gap]) => sum + gap, 0);
  if (rest.length) rows.push(row(sum, element("span", { title }, `${rest.length} smaller ones`)));
  return element("table", { class: "gaps" }, element("tbody", {}, rows), element("tfoot", {}, row(total, "its lead in all")));
}
