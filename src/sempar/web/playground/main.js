// The forms, and what they do.

import { answerPanel, panels } from "./details.js";
import { byId, element } from "./dom.js";
import { arrange, candidateRow, comparison, confidence } from "./ranking.js";
import { Channel, Locked, say, token } from "./requests.js";

const PAUSE_BEFORE_RERANKING = 550;
const [describing, explaining, inspecting, correcting] = ["model", "explain", "inspect", "correct"].map(
  (route) => new Channel(route),
);

let model, shown, chosen;

function fail(error) {
  if (!(error instanceof Locked)) return say("error", error.message);
  byId("ask").hidden = byId("welcome").hidden = byId("results").hidden = true;
  byId("unlock").hidden = false;
  byId("token").focus();
  byId("token").select();
  say("error", token() && "that token is wrong");
}

async function start() {
  const described = await describing.ask();
  if (!described) return;
  model = described;
  say();
  byId("unlock").hidden = true;
  byId("ask").hidden = byId("welcome").hidden = byId("language").hidden = false;
  byId("language").textContent = model.language;
  byId("database").hidden = !model.databases;
  byId("database").replaceChildren(...(model.databases ?? []).map((name) => element("option", { value: name }, name)));
  byId("correct").hidden = !model.corrects;
  byId("own").open = byId("pasted").required = !model.parses;
  adaptForm();
  byId("utterance").focus();
}

const pastedText = () => (byId("own").open ? byId("pasted").value.trim() : "");

// A pasted record may bring its own sentence.
function adaptForm() {
  byId("submit").textContent = model.parses && !pastedText() ? "Parse" : "Rank";
  byId("utterance").required = !pastedText();
}

// Until the reply comes, the old results are dimmed and take no clicks.
async function explain(request) {
  inspecting.cancel();
  say("progress", "Working…");
  byId("results").inert = true;
  try {
    const record = await explaining.ask(request);
    if (!record) return false;
    if (!record.candidates.length) throw new Error("no program was found");
    say();
    show(record, request);
    return true;
  } catch (error) {
    byId("results").hidden = true;
    throw error;
  }
}

async function submit() {
  const [utterance, database] = [byId("utterance").value, byId("database").value || null];
  const replied = await explain({ utterance, database, candidates: [], pasted: pastedText() });
  if (!replied || shown.utterance === utterance && (shown.database ?? null) === database) return;
  if (byId("utterance").value === utterance) byId("utterance").value = shown.utterance;
  byId("database").value = shown.database;
}

function show(record, request) {
  shown = { ...record, request };
  const { candidates } = record;
  const list = byId("candidates");
  const rows = candidates.map(candidateRow);
  byId("welcome").hidden = true;
  byId("results").hidden = byId("results").inert = false;
  byId("asked").textContent = record.utterance;
  byId("given-order").textContent = request.pasted ? "Given order" : "Parser’s order";
  byId("given-score").textContent = candidates.some((each) => "score" in each) ? (request.pasted ? "given" : "parser") : "";
  byId("status").textContent = `The best of ${candidates.length}: ${candidates[0].program}`;
  byId("confidence").replaceChildren(...confidence(record));
  byId("reranked").checked = rows[0].control.checked = true;
  list.replaceChildren(...rows.sort((a, b) => a.dataset.given - b.dataset.given));
  arrange(list, "reranked", PAUSE_BEFORE_RERANKING);
  list.scrollTop = 0;
  select(0);
}

const alone = ({ program }) => ({ utterance: shown.utterance, database: shown.database, candidates: [program] });

async function select(place) {
  chosen = shown.candidates[place];
  byId("why").replaceChildren(...comparison(shown, place));
  byId("correct").disabled = Boolean(chosen.fault);
  byId("stored").textContent = "";
  byId("results").classList.add("busy");
  try {
    const details = await inspecting.ask(alone(chosen));
    if (!details) return;
    byId("answer").replaceChildren(...answerPanel(details, chosen));
    byId("details").replaceChildren(...panels(details));
  } catch (error) {
    byId("answer").replaceChildren();
    byId("details").replaceChildren();
    fail(error);
  }
  byId("results").classList.remove("busy");
}

// The question is asked again, so that the page shows what the model now does.
async function correct() {
  const asked = shown;
  say("progress", "Storing…");
  if (!(await correcting.ask(alone(chosen))) || shown !== asked || byId("results").inert) return;
  if (!(await explain(asked.request))) return;
  byId("stored").textContent = shown.corrected ? "Stored: from now on this sentence gives candidate 1." : "Stored.";
  byId("correct").focus({ preventScroll: true });
}

function on(id, kind, action) {
  byId(id).addEventListener(kind, (event) => {
    event.preventDefault();
    action().catch(fail);
  });
}

on("unlock", "submit", start);
on("ask", "submit", submit);
on("correct", "click", correct);
byId("own").addEventListener("toggle", () => {
  byId("own").open ||= !model.parses;
  adaptForm();
});
byId("pasted").addEventListener("input", adaptForm);
byId("pasted").addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) byId("ask").requestSubmit();
});
byId("order").addEventListener("change", ({ target }) => arrange(byId("candidates"), target.value));
byId("candidates").addEventListener("change", ({ target }) => select(Number(target.value)));
start().catch(fail);
