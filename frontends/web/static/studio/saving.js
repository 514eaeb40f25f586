// Downloads the wrapper, or saves it for a site, with or without its examples.

import { callApi } from "../api.js";
import { $, saveFile, showMessage, withErrorDisplay } from "../dom.js";
import { postJson } from "./export.js";

/** `getWrapper` returns the current wrapper file. */
export function setUpSaving(session, getWrapper) {
  const getBody = async () => ({ wrapper: getWrapper(), examples: $("#with-examples").checked ? await session.toSavedExamples() : null });

  $("#download").addEventListener("click", withErrorDisplay($("#error"), async () => {
    saveFile(await (await postJson("/api/studio/download", await getBody())).blob(), "wrapper.json");
  }));

  $("#save").addEventListener("click", () => {
    const url = session.pages.find((page) => page.url)?.url;
    $("#saving input").value ||= url ? `${new URL(url).origin}/*` : "";
    resetDialog();
    $("#saving").showModal();
  });
  $("#saving input").addEventListener("input", resetDialog);
  $("#cancel").addEventListener("click", () => $("#saving").close());
  $("#saving form").addEventListener("submit", withErrorDisplay($("#saving-error"), async (event) => {
    event.preventDefault();
    const pattern = $("#saving input").value.trim();
    const replace = event.submitter === $("#replace");
    try {
      await callApi("POST", "/api/studio/save", { ...(await getBody()), pattern, replace });
    } catch (error) {
      $("#replace").hidden = error.status !== 409;
      throw error;
    }
    $("#saving").close();
    showMessage($("#saved"), `Saved. Searches now read ${pattern} with this wrapper.`);
  }));
}

function resetDialog() {
  showMessage($("#saving-error"), null);
  $("#replace").hidden = true;
}
