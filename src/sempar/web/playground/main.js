// The forms, and the requests that they make.

import { answer, panels } from "./details.js";
import { byId } from "./dom.js";
import { arrange, candidateRow, comparison, confidence } from "./ranking.js";

const PAUSE_BEFORE_RERANKING = 550;

let model, shown;
let latest = new AbortController();

// Gives null if the request fails, or if a later one has replaced it.
async function ask(route, body) {
  latest.abort();
  const { signal } = (latest = new AbortController());
  const token = byId("token").value;
  byId("error").textContent = "";
  document.body.classList.add("busy");
  try {
    const response = await fetch(`playground/${route}`, {
      signal,
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
    if (response.ok) return await response.json();
    if (response.status === 401) lock(token);
    else fail(response.status !== 500 ? (await response.json()).detail : "the server failed: see its log");
  } catch {
    if (!signal.aborted) fail("the server cannot be reached");
  } finally {
    if (!signal.aborted) document.body.classList.remove("busy");
  }
  return null;
}

function fail(cause) {
  byId("error").textContent = cause;
}

function lock(tried) {
  byId("ask").hidden = byId("welcome").hidden = true;
  byId("unlock").hidden = false;
  byId("token").focus();
  byId("token").select();
  if (tried) fail("that token is wrong");
}

async function start() {
  if (!(model = await ask("model"))) return;
  byId("unlock").hidden = true;
  byId("ask").hidden = byId("welcome").hidden = byId("language").hidden = false;
  byId("language").textContent = model.language;
  byId("database").hidden = !model.needsDatabase;
  byId("own").open = byId("pasted").required = !model.parses;
  nameButton();
  byId("utterance").focus();
}

const pastedText = () => (byId("own").open ? byId("pasted").value : "");

function nameButton() {
  byId("submit").textContent = model.parses && !pastedText().trim() ? "Parse" : "Rank";
}

// A program may look like JSON, so only a list of strings and objects is taken for that.
function pastedCandidates(text) {
  try {
    const list = JSON.parse(text);
    if (list.length && list.every((each) => typeof each === "string" || each.constructor === Object)) return list;
  } catch {}
  return text.split("\n").filter((line) => line.trim());
}

async function explain() {
  const candidates = pastedCandidates(pastedText());
  const database = byId("database").value || null;
  const record = await ask("explain", { utterance: byId("utterance").value, database, candidates });
  if (record && !record.candidates.length) fail("no program was found");
  if (byId("error").textContent) byId("results").hidden = true;
  else if (record) show(record, candidates.length > 0);
}

function show(record, pasted) {
  shown = record;
  const { candidates } = record;
  const list = byId("candidates");
  const rows = candidates.map(candidateRow);
  byId("welcome").hidden = true;
  byId("results").hidden = false;
  byId("given-order").textContent = pasted ? "Given order" : "Parser’s order";
  byId("given-score").textContent = candidates.some((each) => "score" in each) ? (pasted ? "given" : "parser") : "";
  byId("status").textContent = `The best of ${candidates.length}: ${candidates[0].program}`;
  byId("confidence").replaceChildren(...confidence(record));
  showDetails(null);
  byId("reranked").checked = rows[0].control.checked = true;
  list.replaceChildren(...rows.sort((a, b) => a.dataset.given - b.dataset.given));
  arrange(list, "reranked", PAUSE_BEFORE_RERANKING);
  list.scrollTop = 0;
  select(0);
}

async function select(place) {
  const { utterance, database, candidates } = shown;
  byId("why").replaceChildren(...comparison(candidates, place));
  const details = await ask("inspect", { utterance, database, candidates: [candidates[place].program] });
  if (details || byId("error").textContent) showDetails(details);
}

function showDetails(details) {
  byId("answer").replaceChildren(...(details ? answer(details) : []));
  byId("details").replaceChildren(...(details ? panels(details) : []));
}

function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

onSubmit("unlock", start);
onSubmit("ask", explain);
byId("own").addEventListener("toggle", () => {
  byId("own").open ||= !model.parses;
  nameButton();
});
byId("pasted").addEventListener("input", nameButton);
byId("pasted").addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) byId("ask").requestSubmit();
});
byId("order").addEventListener("change", ({ target }) => arrange(byId("candidates"), target.value));
byId("candidates").addEventListener("change", ({ target }) => select(Number(target.value)));
start();
