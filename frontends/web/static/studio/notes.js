// The messages above the table: the first guess, warnings about the wrapper, and the page to label next.

import { $, formatCount, showMessage } from "../dom.js";
import { renderPlainTable } from "./table.js";

export function showGuess(session, guess) {
  const rows = session.isEmpty && guess?.rows[session.page.key];
  $("#guess").hidden = !rows;
  if (!rows) return;
  $("#guess span").textContent = session.baseWrapper
    ? "Found by the wrapper that you opened. Use these rows as examples to edit it."
    : "Found without examples. Use it and correct it, or click the fields yourself.";
  const preview = guess.single ? "one record a page" : formatCount(guess.counts[session.page.key], "record");
  $("#found").textContent = `First guess: ${preview}, ${formatCount(guess.fields.length, "field")}`;
  $("#rows").replaceChildren(renderPlainTable(guess.fields, rows));
}

export function showWarnings(preview, isSuggested) {
  const [first, ...more] = preview?.left_out ?? [];
  const rows = more.length ? `${more.length + 1} more rows look like records` : "1 more row looks like a record";
  showMessage($("#left-out"), first && `${rows}, such as “${first.length > 60 ? `${first.slice(0, 59)}…` : first}”. Use “Missed record” to add it.`);
  const errors = preview?.errors.filter((error) => !(first && error.startsWith("rows are left out"))) ?? [];
  showMessage($("#check-errors"), !isSuggested && errors.length ? `The wrapper fails its check here: ${errors.join("; ")}.` : null);
}

export function showDoubtfulRow(session, row) {
  $("#doubt").hidden = row?.key !== session.page.key;
  if (row) $("#doubt span").textContent = `Row ${row.index + 1} is the one most worth checking: ${row.reason}.`;
}

export function showSuggestion(session, suggestion) {
  const page = session.openPages.find(({ key }) => key === suggestion?.key);
  $("#suggestion").hidden = !page;
  if (!page) return;
  const [isOpen, reasonText] = [page === session.page, suggestion.reasons.slice(0, 2).join("; ")];
  $("#suggestion span").textContent = isOpen
    ? `An example here would teach the most (${reasonText}). Correct a row with its pencil, or click the fields.`
    : `An example on ${page.name} would teach the most (${reasonText}).`;
  $("#suggestion button").hidden = isOpen;
}
