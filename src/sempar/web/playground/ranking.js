// The list of candidates, the confidence, and the comparison of two candidates' features.

import { decimal, element, note, signed } from "./dom.js";

export function candidateRow(candidate, place) {
  const climb = candidate.index - place;
  const direction = climb > 0 ? "up" : "down";
  const move = climb
    ? element("span", { class: `move ${direction}`, role: "img", "aria-label": `${direction} ${Math.abs(climb)}` },
        `${climb > 0 ? "▲" : "▼"} ${Math.abs(climb)}`)
    : element("span", { class: "move" });
  return element("label", { class: "candidate", "data-given": candidate.index, "data-reranked": place },
    element("input", { type: "radio", name: "candidate", value: place }),
    element("span", { class: "place" }, place + 1),
    move,
    element("code", {}, candidate.program),
    element("span", { class: "number score" }, "score" in candidate ? decimal(candidate.score) : ""),
    element("span", { class: "number total" }, decimal(candidate.rerank_score)));
}

// Puts the rows in the "given" or the "reranked" order, and slides each one there from where it was.
export function arrange(list, order, delay = 0) {
  const rows = [...list.children].sort((a, b) => a.dataset[order] - b.dataset[order]);
  const tops = rows.map((row) => row.offsetTop);
  list.replaceChildren(...rows);
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const shifts = rows.map((row, place) => tops[place] - row.offsetTop);
  rows.forEach((row, place) => {
    if (!shifts[place]) return;
    const timing = { delay, duration: 650, easing: "cubic-bezier(.6, 0, .2, 1)", fill: "backwards" };
    row.animate({ transform: [`translateY(${shifts[place]}px)`, "none"] }, timing);
  });
}

export function confidence({ confidence }) {
  if (confidence === undefined) return [note("This model was not tuned on references, so it gives none.")];
  return [
    element("p", { class: "chance" },
      element("strong", {}, `${Math.round(100 * confidence)}%`), " chance that candidate 1 is right"),
    element("div", { class: "meter", "--share": confidence }),
  ];
}

// Only differences decide an order. The winner is set against the candidate it displaced, or the runner-up.
export function comparison(candidates, place) {
  if (candidates.length < 2) return [note("There is only one candidate.")];
  const against = place ? 0 : candidates.findIndex((each) => each.index === 0) || 1;
  const [chosen, rival] = [candidates[place], candidates[against]];
  const gaps = Object.entries(chosen.contributions).map(([name, part]) => [name, part - rival.contributions[name]]);
  const telling = gaps.filter(([, gap]) => gap).sort((a, b) => b[1] - a[1]);
  const silent = gaps.filter(([, gap]) => !gap).map(([name]) => name);
  const total = chosen.rerank_score - rival.rerank_score;
  const scale = Math.max(Math.abs(total), ...telling.map(([, gap]) => Math.abs(gap))) || 1;
  const row = (name, gap, title = "") => element("tr", { title },
    element("th", { scope: "row" }, name),
    element("td", { class: "axis" },
      element("div", { class: gap < 0 ? "bar against" : "bar", "--share": Math.abs(gap) / scale })),
    element("td", { class: "number" }, signed(gap)));
  const values = (name) => `${decimal(chosen.features[name])} against ${decimal(rival.features[name])}`;
  return [
    element("p", { class: "note" }, `What each feature adds to candidate ${place + 1}, against candidate ${against + 1}:`,
      element("code", { class: "rival" }, rival.program)),
    element("table", { class: "gaps" },
      element("tbody", {}, telling.map(([name, gap]) => row(name, gap, values(name)))),
      element("tfoot", {}, row("in all", total))),
    silent.length ? note(`No difference: ${silent.join(", ")}.`) : "",
  ];
}
