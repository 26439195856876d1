// Only one page of rows is ever in the document, and users' text enters it only as text nodes.

const PAGE = 25;
const find = (selector) => document.querySelector(selector);
const count = (number) => number.toLocaleString("en");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function searchable({ utterance, source, reference, programs }) {
  const texts = [reference, ...programs.map(({ text }) => text)].map((pieces) => pieces.join(""));
  return [utterance, ...source, ...texts].join("\n").toLowerCase();
}

function code(pieces, tag) {
  return element("code", "", ...pieces.map((piece, index) => (index % 2 ? element(tag, "", piece) : piece)));
}

function programLine({ role, place, right, text }) {
  const sign = element("span", right ? "sign yes" : "sign no", right ? "✓" : "✗");
  sign.setAttribute("role", "img");
  sign.setAttribute("aria-label", right ? "right" : "wrong");
  const label = element("dt", "", sign, role, place > 1 ? element("small", "", ` #${place}`) : "");
  return [label, element("dd", "", code(text, right ? "u" : "del"))];
}

function row({ outcome, utterance, source, confidence, candidates, reference, programs }) {
  const badge = element("span", `badge ${outcome}`, find(`.filters .${outcome} span`).textContent);
  const sureness = confidence === null ? "" : element("small", "", `${Math.round(100 * confidence)}% sure`);
  const size = `${candidates ? count(candidates) : "no"} candidate${candidates === 1 ? "" : "s"}`;
  const lines = element(
    "dl",
    "",
    element("dt", "", element("span", "sign"), "reference"),
    element("dd", "", code(reference, programs.every(({ right }) => right) ? "u" : "ins")),
    ...programs.flatMap(programLine),
  );
  const asked = element("p", "utterance", utterance);
  asked.dir = "auto";
  const about = element("p", "source", [...source, size].join(" · "));
  return element("tr", "", element("td", "", badge, sureness), element("td", "", asked, about, lines));
}

const examples = await unpack(find("#data").textContent);
for (const example of examples) example.searchable = searchable(example);
let matching, start;

function show(from) {
  start = from;
  const shown = matching.slice(start, start + PAGE);
  const meaning = find(".filters :checked").parentElement.title;
  const range = `${count(start + 1)}–${count(start + shown.length)} of ${count(matching.length)}.`;
  find("#status").textContent = `${shown.length ? range : "No example matches."} ${meaning}`;
  find("#table tbody").replaceChildren(...shown.map(row));
  find("#table").hidden = !shown.length;
  find("#pages").hidden = matching.length <= PAGE;
  find("#previous").disabled = start === 0;
  find("#next").disabled = start + PAGE >= matching.length;
}

function filter() {
  const outcome = find(".filters :checked").value;
  const words = find("#search").value.toLowerCase().split(/\s+/);
  const direction = Number(find("#order").value);
  matching = examples
    .filter((example) => !outcome || example.outcome === outcome)
    .filter((example) => words.every((word) => example.searchable.includes(word)))
    .sort((one, other) => direction * (one.confidence - other.confidence));
  show(0);
}

function turn(pages) {
  show(start + pages * PAGE);
  find("#status").scrollIntoView();
  find("#status").focus();
}

find("#controls").addEventListener("input", filter);
find("#previous").addEventListener("click", () => turn(-1));
find("#next").addEventListener("click", () => turn(1));
filter();
