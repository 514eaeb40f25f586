// Synchronises the search form with the URL. Both contain only the flag `here`, never the device's position.

import { $, createElement } from "../dom.js";

const HERE = "My location";

const form = $("#query");
const { q, near, radius_km: radius, open_now: openNow } = form.elements;
const follow = $("#follow");
let currentQueryString = null;

/** `here` asks for the device's position. `kind` and `when` of a link apply only to the link's own question. */
export function readFormQuery({ useDevicePosition = false } = {}) {
  const place = near.value.trim();
  const params = new URLSearchParams(location.search);
  const isLinkedQuestion = params.get("q")?.trim() === q.value.trim();
  const onlyInUrl = [...params].filter(([name]) => isLinkedQuestion && ["kind", "when"].includes(name));
  const isHere = useDevicePosition || follow.checked || place === HERE;
  return {
    q: q.value.trim(),
    ...(isHere ? { here: true } : place && { near: place }),
    radius_km: radius.value,
    ...Object.fromEntries(onlyInUrl),
    ...(openNow.checked && { open_now: true }),
    ...(follow.checked && { follow: true }),
  };
}

export function fillFormFromUrl() {
  const params = new URLSearchParams(location.search);
  const isSet = (name) => ["true", "1"].includes(params.get(name));
  const point = params.has("lat") && params.has("lon") ? `${params.get("lat")},${params.get("lon")}` : null;
  currentQueryString = location.search;
  form.reset();
  q.value = params.get("q") ?? "";
  near.value = params.get("near") ?? point ?? (q.value ? "" : near.defaultValue);
  openNow.checked = isSet("open_now");
  follow.checked = isSet("follow");
  if (isSet("here") || follow.checked) selectDevicePosition();
  if (params.get("radius_km")) selectRadius(params.get("radius_km"));
}

export function saveQueryToUrl(formQuery) {
  const search = `?${new URLSearchParams(formQuery)}`;
  if (search !== location.search) history.pushState(null, "", search);
  currentQueryString = location.search;
}

/** Following a link within the page changes the URL, but not its query. */
export const hasUrlChanged = () => location.search !== currentQueryString;

export function selectDevicePosition() {
  near.value = HERE;
}

/** After a geolocation error, lets the user type a location. A typed one stays. */
export function resetLocation() {
  if (near.value === HERE) near.value = "";
  follow.checked = false;
  near.focus({ preventScroll: true });
  near.select();
}

function selectRadius(km) {
  if (![...radius.options].some((option) => option.value === km)) radius.append(createElement("option", { value: km }, `${km} km`));
  radius.value = km;
}

near.addEventListener("focus", () => near.value === HERE && near.select());
near.addEventListener("input", () => (follow.checked = false));
