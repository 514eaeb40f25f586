// The wrapper studio: relearns the wrapper after each change of the labels, and shows its records.

import { callApi, fetchResponse } from "../api.js";
import { $, createElement, createIconButton, formatCount, showMessage, withErrorDisplay } from "../dom.js";
import { showEditor } from "./editor.js";
import { setUpExport } from "./export.js";
import { PageFrame } from "./frame.js";
import { History } from "./history.js";
import { sendPages, toPage, withPages } from "./pages.js";
import { setUpSaving } from "./saving.js";
import { loadSnapshot, saveSnapshot } from "./storage.js";
import { LabelSession } from "./session.js";
import { showDoubtfulRow, showSuggestion, showWarnings, showGuess } from "./notes.js";
import { scrollWithin } from "./scrolling.js";
import { showTable } from "./table.js";

const WRAPPER_FILE_START = /^\s*\{\s*"format"\s*:\s*"mia-wrapper"/;

const session = new LabelSession();
const history = new History();
const frame = new PageFrame($("#frame"), withRelearn((value) => session.pick(value)), withErrorDisplay($("#error"), () => sendPages(session.pages)));
let learned = null;
let guess = null;
let learnController = new AbortController();

/** Returns a listener that applies `change`, then redraws and relearns. */
function withRelearn(change) {
  return withErrorDisplay($("#error"), (value) => {
    change(value);
    redraw();
    relearn();
  });
}

function withRedraw(change) {
  return (value) => {
    change(value);
    redraw();
  };
}

function redraw() {
  $("#start").hidden = Boolean(session.page);
  $("#workspace").hidden = !session.page;
  $("#opened-fields").hidden = !session.fields.length;
  $("#opened-fields b").textContent = session.fields.map(({ name }) => name).join(", ");
  if (!session.page) return void withErrorDisplay($("#saved-error"), showSavedWrappers)();
  frame.open(session.page, $("#styled").checked);
  showEditor(session, { redraw, relearn });
  showResults();
}

const revealRow = (row) => row.locations.length && frame.reveal(row.locations[0]);
const correctRow = withRedraw((row) => {
  session.correct(row.values);
  revealRow(row);
});

const storeSnapshot = (snapshot) => saveSnapshot(snapshot).then(
  () => ($("#open").dataset.stored = "true"),
  (error) => showMessage($("#open-error"), `The browser cannot store the examples (${error?.name}). Download the wrapper to keep them.`),
);

function recordChange() {
  const snapshot = session.toSnapshot();
  history.record(snapshot);
  $("#open").dataset.stored = "false";
  storeSnapshot(snapshot);
  const closedCount = session.pages.length - session.openPages.length;
  $("#reopen").textContent = `Reopen ${formatCount(closedCount, "page")} with examples`;
  $("#reopen").hidden = !closedCount;
  $("#undo").disabled = !history.canMove(-1);
  $("#redo").disabled = !history.canMove(1);
  $("#clear").disabled = !session.pages.length && !session.fields.length;
}

function enableOutput(isEnabled) {
  for (const button of document.querySelectorAll("#output button, #download, #save")) button.disabled = !isEnabled;
  $("#harvest").disabled ||= !session.page?.url || session.single;
}

function showResults() {
  if (!session.page) return;
  const found = learned?.found[session.page.key];
  showTable(session, found, { onReject: withRelearn((row) => session.reject(row)), onCorrect: correctRow, onReveal: revealRow });
  showDoubtfulRow(session, learned?.doubtful_row);
  showGuess(session, guess);
  showSuggestion(session, learned?.suggestion);
  showWarnings(found, learned?.suggestion?.key === session.page.key);
  frame.highlight(session.fields, found?.rows.flatMap((row) => row.locations) ?? []);
  $("#tabs").replaceChildren(...session.openPages.map(renderTab));
  scrollWithin($("#tabs"), $("#tabs [aria-pressed=true]").parentElement);
  $("#program pre").textContent = learned?.program ?? "";
  $("#program").hidden = !learned;
  enableOutput(learned && $("#results").ariaBusy !== "true");
}

function renderTab(page) {
  const found = learned?.found[page.key];
  const state = { type: "button", class: "small", title: page.url, "aria-pressed": String(page === session.page) };
  return createElement("span", {},
    createElement("button", { ...state, onclick: withRedraw(() => session.openPage(page)) },
      createElement("span", { class: "name" }, page.name),
      found && createElement("span", { class: found.count && !found.errors.length ? "badge" : "badge bad" }, found.count),
    ),
    createIconButton("cross", `Close ${page.name}`, withRelearn(() => session.closePage(page))),
  );
}

const relearn = withErrorDisplay($("#error"), async () => {
  learnController.abort();
  const { signal } = (learnController = new AbortController());
  showMessage($("#saved"), null);
  recordChange();
  $("#results").ariaBusy = true;
  enableOutput(false);
  const post = (path, extra) => withPages(session.pages, () => callApi("POST", path, { ...session.toJSON(), ...extra }, { signal }));
  try {
    learned = session.isEmpty ? null : await post("/api/studio/learn");
    guess = session.isEmpty && session.page ? await post("/api/studio/guess", { wrapper: session.baseWrapper }) : null;
  } catch (error) {
    if (!signal.aborted) learned = null;
    throw error;
  } finally {
    if (!signal.aborted) {
      $("#results").ariaBusy = false;
      showResults();
    }
  }
});

const addPages = withRelearn((pages) => session.addPages(pages));

$("#open").addEventListener("submit", withErrorDisplay($("#open-error"), async (event) => {
  event.preventDefault();
  const [{ url }, button] = [event.target.elements, $("#open .primary")];
  button.disabled = true;
  const page = await callApi("POST", "/api/studio/fetch", { url: url.value.trim() }).finally(() => (button.disabled = false));
  url.value = "";
  await addPages([{ ...toPage(page), name: page.url.replace(/^https?:\/\//, "") }]);
}));

$("#file").addEventListener("change", withErrorDisplay($("#open-error"), async ({ target }) => {
  const files = [...target.files];
  target.value = "";
  const [pages, failures] = [[], []];
  const openFile = async (file) => {
    if (WRAPPER_FILE_START.test(await file.slice(0, 200).text())) return openWrapper(await file.text());
    const response = await fetchResponse("/api/studio/upload", { method: "POST", body: file });
    pages.push({ ...toPage(await response.json()), name: file.name });
  };
  for (const file of files) await openFile(file).catch((error) => failures.push(`${file.name}: ${error.message}`));
  if (pages.length) await addPages(pages);
  if (failures.length) throw new Error(failures.join("; "));
}));

$("#styled").addEventListener("change", redraw);
$("#single").addEventListener("change", withRelearn(({ target }) => session.setSingle(target.checked)));
$("#guess button").addEventListener("click", withRelearn(() => session.adoptGuess(guess)));
$("#suggestion button").addEventListener("click", withRedraw(() => session.openPage(session.pages.find(({ key }) => key === learned.suggestion.key))));
$("#add-field").addEventListener("click", () => {
  session.addField();
  redraw();
  $("#fields .slot:last-child input").focus();
});
$("#add-example").addEventListener("click", withRedraw(() => session.edit(new Map())));
$("#drop-example").addEventListener("click", withRelearn(() => session.dropExample(session.example)));
$("#restore").addEventListener("click", withRelearn(() => (session.page.rejected = [])));

$("#doubt button").addEventListener("click", () => correctRow(learned.found[session.page.key].rows[learned.doubtful_row.index]));
$("#reopen").addEventListener("click", () => addPages(session.pages.filter((page) => page.closed)));
$("#clear").addEventListener("click", withRelearn(() => session.restore({})));

const moveInHistory = withRelearn((step) => session.restore(history.move(step)));
$("#undo").addEventListener("click", () => moveInHistory(-1));
$("#redo").addEventListener("click", () => moveInHistory(1));
document.addEventListener("keydown", ({ ctrlKey, metaKey, shiftKey, key, target }) => {
  if ((ctrlKey || metaKey) && key.toLowerCase() === "z" && !target.closest("input, textarea, dialog")) $(shiftKey ? "#redo" : "#undo").click();
});

setUpExport(session, () => learned.wrapper);
setUpSaving(session, () => learned.wrapper);

/** Replaces the session. A wrapper without examples keeps the open pages, and offers its rows on them as the guess. */
async function openWrapper(wrapper) {
  const { fields, single, pages } = await callApi("POST", "/api/studio/examples", { wrapper });
  const restored = pages.length ? pages.map(toPage) : session.openPages.map(({ key, name, url, source }) => ({ key, name, url, source }));
  await sendPages(restored);
  await withRelearn(() => session.restore({ fields, single, pages: restored, baseWrapper: pages.length ? null : wrapper }))();
}

const openSavedWrapper = withErrorDisplay($("#open-error"), async ({ host, template }) => {
  await openWrapper(await (await fetchResponse(`/api/studio/saved?${new URLSearchParams({ host, template })}`)).text());
  $("#saving input").value = formatPattern({ host, template });
});

const formatPattern = ({ host, template }) => `${host}/${template.replace(/^\//, "")}`;

async function showSavedWrappers() {
  const wrappers = (await callApi("GET", "/api/status")).wrappers.filter(({ origin }) => origin === "user");
  const renderButton = (wrapper) => createElement("button", { type: "button", class: "small", onclick: () => openSavedWrapper(wrapper) }, formatPattern(wrapper));
  $("#saved-wrappers div").replaceChildren(...wrappers.map(renderButton));
  $("#saved-wrappers").hidden = !wrappers.length;
}

await withErrorDisplay($("#open-error"), async () => {
  session.restore((await loadSnapshot()) ?? {});
  await sendPages(session.pages);
})();
$("#open").inert = false;
withRelearn(() => {})();
