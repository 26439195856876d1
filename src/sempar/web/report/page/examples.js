// The table of examples. Only one page of rows is ever in the document.

import { element } from "./dom.js";
import { exampleRow } from "./example.js";

const PAGE = 25;
const find = (selector) => document.querySelector(selector);
const grouped = (number) => number.toLocaleString("en");

// Case and accents do not count, however they were typed.
const folded = (text) => text.toLowerCase().normalize("NFKD").replace(/[\u0300-\u036f]/g, "").replaceAll("ς", "σ");

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function searchable({ utterance, labels, reference, programs }) {
  const texts = [reference, ...programs].map(({ text }) => text.join(""));
  return folded([utterance, ...labels, ...texts].join("\n"));
}

const { examples, meanings } = await unpack(find("#data").textContent);
for (const example of examples) example.searchable = searchable(example);
let matching, start;

const choices = () => ({
  outcome: find(".filters :checked").value,
  search: find("#search").value,
  order: find("#order").value,
});

function badge({ outcome }) {
  return element("span", { class: `badge ${outcome}` }, find(`.filters .${outcome} span`).textContent);
}

function show(from) {
  start = from;
  const shown = matching.slice(start, start + PAGE);
  const meaning = find(".filters :checked").parentElement.title;
  const range = `${grouped(start + 1)}–${grouped(start + shown.length)} of ${grouped(matching.length)}.`;
  find("#status").textContent = `${shown.length ? range : "No example matches."} ${meaning}`;
  find("#table > tbody").replaceChildren(...shown.map((example) => exampleRow(example, badge(example), meanings)));
  find("#table").hidden = !shown.length;
  find("#pages").hidden = matching.length <= PAGE;
  find("#previous").disabled = start === 0;
  find("#next").disabled = start + PAGE >= matching.length;
  remember();
}

function filter(from = 0) {
  const { outcome, search, order } = choices();
  const words = folded(search).split(/\s+/);
  matching = examples
    .filter((example) => !outcome || example.outcome === outcome)
    .filter((example) => words.every((word) => example.searchable.includes(word)))
    .sort((one, other) => Number(order) * (one.confidence - other.confidence));
  show(from > 0 && from < matching.length ? from : 0);
}

// The choices are kept in the address, so that a reload or a link shows the same rows.
function remember() {
  const address = new URL(location);
  address.search = new URLSearchParams(Object.entries({ ...choices(), start }).filter(([, value]) => value));
  try {
    history.replaceState(null, "", address);
  } catch {} // a mail program's preview may forbid it
}

function recall() {
  const kept = new URLSearchParams(location.search);
  for (const input of document.querySelectorAll(".filters input")) input.checked ||= input.value === kept.get("outcome");
  find("#search").value = kept.get("search");
  find("#order").value = kept.get("order") ?? "";
  filter(Number.parseInt(kept.get("start")));
}

function turn(pages) {
  show(start + pages * PAGE);
  find("#status").scrollIntoView();
  find("#status").focus();
}

find("#controls").addEventListener("input", () => filter());
find("#previous").addEventListener("click", () => turn(-1));
find("#next").addEventListener("click", () => turn(1));
recall();
