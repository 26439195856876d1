// The list of candidates, the confidence, and the comparison of two candidates' features.

import { decimal, element, note } from "./dom.js";
import { code, counted, gapTable, isolated } from "./evidence.js";

// The lowest percentage that each is said of.
const VERDICTS = [
  [90, "sure", "Very likely right"],
  [70, "sure", "Probably right"],
  [40, "unsure", "Doubtful: check it"],
  [0, "wrong", "Probably wrong"],
];

// Features that take their value, as a share, off the confidence.
const DOUBTS = {
  doubt_topic: "The sentence is unlike those that the model learnt to answer.",
  doubt_negation: "The sentence has a negation, which candidate 1 seems to ignore.",
  doubt_comparison: "Candidate 1 seems to compare otherwise than the sentence says.",
};

function mark({ fault, failures: { count, first } }) {
  const [test, why] = first[0] ?? [];
  const cause = fault ?? (test ? counted(count, "test") : why);
  return cause ? element("small", { class: "fault" }, "✗ fails: ", isolated(cause)) : "";
}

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
    element("span", { class: "program" }, code(candidate.program), mark(candidate)),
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

export function confidence({ confidence, candidates, corrected }) {
  const failing = candidates.every(({ fault }) => fault) ? element("p", { class: "verdict wrong" }, "Every candidate fails") : "";
  if (confidence === undefined) return [failing, note("This model was not tuned on references, so it gives none.")];
  const percent = Math.round(100 * confidence);
  const [, tone, words] = VERDICTS.find(([lowest]) => percent >= lowest);
  return [
    failing || element("p", { class: `verdict ${tone}` }, words),
    element("p", { class: "chance" }, element("strong", {}, `${percent}%`), " chance that candidate 1 is right"),
    element("div", { class: `meter ${tone}`, "--share": confidence }),
    ...Object.keys(DOUBTS).filter((name) => !corrected && candidates[0].features[name] >= 0.25).map((name) => note(DOUBTS[name])),
  ];
}

// The winner is set against the candidate that it displaced, or the runner-up.
export function comparison({ candidates, meanings, corrected }, place) {
  if (corrected && !place) return [note("It comes from a correction, so it is first whatever its features.")];
  if (candidates.length < 2) return [note("There is only one candidate.")];
  const against = place ? 0 : candidates.findIndex((each) => each.index === 0) || 1;
  const [chosen, rival] = [candidates[place], candidates[against]];
  const gaps = Object.entries(chosen.contributions).map(([name, part]) =>
    [name, part - rival.contributions[name], chosen.features[name], rival.features[name]]);
  const telling = gaps.filter(([, gap]) => Math.abs(gap) >= 0.005);
  const silent = gaps.length - telling.length;
  return [
    element("p", { class: "note" }, `What each feature adds to candidate ${place + 1}, against candidate ${against + 1}:`,
      code(rival.program, { class: "rival" })),
    gapTable(telling, gaps.reduce((sum, [, gap]) => sum + gap, 0), meanings),
    silent ? note(`The other ${silent === 1 ? "feature makes" : `${silent} features make`} no difference.`) : "",
    corrected ? note("Candidate 1 comes from a correction, so it is first whatever its features.") : "",
  ];
}
