// Keeps the status page current. Only the parts that changed are replaced, so focus and selection stay.

import { fetchResponse } from "../api.js";
import { $, withErrorDisplay } from "../dom.js";

const REFRESH_MS = 3000;

const refresh = withErrorDisplay($("#error"), async () => {
  const page = new DOMParser().parseFromString(await (await fetchResponse("/status")).text(), "text/html");
  const updatedParts = page.querySelectorAll("[data-live]");
  document.querySelectorAll("[data-live]").forEach((part, index) => {
    if (!part.isEqualNode(updatedParts[index])) part.replaceWith(updatedParts[index]);
  });
});

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  if (!document.hidden) await refresh();
}
