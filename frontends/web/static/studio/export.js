// The table's way out: files, the clipboard, and a harvest of the list's next pages.

import { fetchResponse, readEvents } from "../api.js";
import { $, createElement, formatCount, saveFile, showMessage, withErrorDisplay } from "../dom.js";
import { withPages } from "./pages.js";
import { renderPlainTable } from "./table.js";

const MAX_SHOWN_ROWS = 8;

export const postJson = (path, body, signal) => fetchResponse(path, { method: "POST", body: JSON.stringify(body), signal });

/** `getWrapper` returns the current wrapper file. */
export function setUpExport(session, getWrapper) {
  let harvest = null;

  const requestOpenPages = (format) => withPages(session.openPages, () =>
    postJson("/api/studio/export", { wrapper: getWrapper(), format, pages: session.openPages.map(({ key, name }) => ({ key, name })) }));
  bindExportButtons("#results", $("#error"), $("#saved"), requestOpenPages);
  bindExportButtons("#harvesting", $("#harvest-error"), $("#harvest-copied"), (format) =>
    postJson("/api/studio/export", { wrapper: harvest.wrapper, format, rows: harvest.rows }));

  function showProgress() {
    const { rows, pageCount, problems, state } = harvest;
    $("#harvest-progress").textContent = `${state}: ${formatCount(rows.length, "record")} on ${formatCount(pageCount, "page")}`;
    $("#harvesting progress").hidden = $("#stop").hidden = state !== "Reading";
    $("#harvest-problems").replaceChildren(...problems.map((problem) => createElement("p", { class: "note" }, problem)));
    $("#harvest-rows").replaceChildren(rows.length ? renderPlainTable(session.fields, rows.slice(-MAX_SHOWN_ROWS)) : "");
    for (const button of document.querySelectorAll("#harvesting [data-format]")) button.disabled = !rows.length;
  }

  $("#harvest").addEventListener("click", withErrorDisplay($("#harvest-error"), async () => {
    const current = (harvest = { wrapper: getWrapper(), rows: [], problems: [], pageCount: 0, state: "Reading", controller: new AbortController() });
    showMessage($("#harvest-copied"), null);
    showProgress();
    $("#harvesting").showModal();
    try {
      const response = await postJson("/api/studio/harvest", { wrapper: current.wrapper, url: session.page.url }, current.controller.signal);
      let frameRequest = 0;
      for await (const { row, problems, page_count } of readEvents(response)) {
        if (row) current.rows.push(row);
        else current.state = "Finished";
        current.problems.push(...problems);
        current.pageCount = page_count;
        cancelAnimationFrame(frameRequest);
        frameRequest = requestAnimationFrame(showProgress);
      }
    } finally {
      if (current.state === "Reading") current.state = "Stopped";
      showProgress();
    }
  }));
  $("#stop").addEventListener("click", () => harvest.controller.abort());
  $("#harvesting").addEventListener("close", () => harvest.controller.abort());
  $("#close-harvest").addEventListener("click", () => $("#harvesting").close());
}

function bindExportButtons(container, errorNode, statusNode, requestTable) {
  for (const button of document.querySelectorAll(`${container} [data-format]`)) {
    const { format } = button.dataset;
    button.addEventListener("click", withErrorDisplay(errorNode, async () => {
      if (format !== "tsv") return saveFile(await (await requestTable(format)).blob(), `records.${format}`);
      if (!navigator.clipboard) throw new Error("The browser allows copying only on localhost or over HTTPS. Download the CSV instead.");
      const text = await (await requestTable(format)).text();
      await navigator.clipboard.writeText(text);
      showMessage(statusNode, `Copied ${formatCount(text.split("\n").length - 2, "row")}. Paste them into a spreadsheet.`);
    }));
  }
}
