// The dialog that offers a link to the current search. The page's own URL never holds the device's position.

import { $, showMessage } from "../dom.js";

const MIN_RADIUS_FOR_COARSE_POSITION_KM = 2;

const [dialog, link, result] = [$("#share-dialog"), $("#share-link"), $("#share-result")];

/** Rounds a position to about 1 km, or to about 100 m for a small radius. */
export function openShareDialog({ q, lat, lon, limit, ...query }) {
  const hasPosition = lat !== undefined;
  const isCoarse = query.radius_km >= MIN_RADIUS_FOR_COARSE_POSITION_KM;
  const area = hasPosition && { near: [lat, lon].map((degrees) => degrees.toFixed(isCoarse ? 2 : 3)).join(",") };
  link.value = new URL(`/?${new URLSearchParams({ q, ...area, ...query })}`, location.href);
  $("#share-note").textContent = hasPosition
    ? `The link searches this area. It shows your position to within about ${isCoarse ? "1 km" : "100 m"}.`
    : "The link repeats this search.";
  showMessage(result, null);
  dialog.showModal();
  link.select();
}

$("#share-copy").addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(link.value);
    showMessage(result, "Copied.");
  } catch {
    link.select();
    showMessage(result, "The browser does not allow copying here. Copy the selected link yourself.");
  }
});

$("#share-send").hidden = !navigator.share;
$("#share-send").addEventListener("click", () =>
  navigator.share({ url: link.value }).then(
    () => dialog.close(),
    (error) => error.name === "AbortError" || showMessage(result, error.message),
  ),
);
