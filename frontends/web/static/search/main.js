// The search page: streams the results of the form's query into the list and the map.

import { callApi, fetchResponse } from "../api.js";
import { $, createElement, withErrorDisplay, saveFile, showMessage, capitalizeMessage } from "../dom.js";
import { fillFormFromUrl, resetLocation, saveQueryToUrl, hasUrlChanged, selectDevicePosition, readFormQuery } from "./form.js";
import { getKind } from "./kinds.js";
import { PlaceList } from "./list.js";
import { PlaceMap } from "./map.js";
import { getCurrentPosition, watchPosition } from "./position.js";
import { openShareDialog } from "./share.js";
import { AnswerStream } from "./stream.js";
import { hideSummary, showStopped, showSummary, showWaiting } from "./summary.js";

const MIN_MOVE_METRES = 15;
const INITIAL_LIMIT = 200;
const MAX_LIMIT = 1000;

const form = $("#query");
const list = new PlaceList($("#places"), {
  onHover: highlight,
  onSelect: (id) => map.reveal(id),
  onAddToCalendar: (id) => downloadResults({ format: "ical", id }),
});
const map = new PlaceMap($("#map"), { onHover: highlight, onSelect: revealCards });
let searchController = new AbortController();
let searchCount = 0;
let shownFormQuery = null;
let stream = null;
let scrollToAnswer = false;

function highlight(ids) {
  list.highlight(ids);
  map.highlight(ids);
}

function revealCards(ids) {
  list.reveal(ids[0]);
  highlight(ids);
}

function reset() {
  searchController.abort();
  searchController = new AbortController();
  stream = null;
  list.show([]);
  map.clear();
  $("#downloads").hidden = $("#more").hidden = true;
  return searchController.signal;
}

/** The previous results stay until the position is known, so that a refused position loses nothing. */
const search = withErrorDisplay($("#error"), async (formQuery, { limit = INITIAL_LIMIT, refresh = false, saveUrl = false } = {}) => {
  const searchNumber = ++searchCount;
  const isSuperseded = () => searchNumber !== searchCount;
  const needsPosition = formQuery.here || (!formQuery.near && !(await hasLocation(formQuery.q)));
  const point = needsPosition ? await locateDevice(isSuperseded) : {};
  if (isSuperseded()) return;
  if (needsPosition) selectDevicePosition();
  if (saveUrl) saveQueryToUrl(needsPosition ? { q: formQuery.q, here: true, ...formQuery } : formQuery);
  shownFormQuery = formQuery;
  const { here, follow, ...query } = formQuery;
  document.title = `${capitalizeMessage(query.q)}${query.near || needsPosition ? ` near ${query.near ?? "you"}` : ""} · MIA`;
  await streamAnswer({ ...query, ...point, radius_km: +query.radius_km, limit }, { follow, refresh });
});

const hasLocation = async (q) => (await callApi("GET", `/api/question?${new URLSearchParams({ q })}`)).location !== null;

async function locateDevice(isSuperseded) {
  if (!stream) showWaiting("Finding your position…");
  $("#locate").classList.add("busy");
  try {
    return await getCurrentPosition();
  } catch (error) {
    if (isSuperseded()) return {};
    if (!stream) hideSummary({ welcome: false });
    resetLocation();
    throw error;
  } finally {
    $("#locate").classList.remove("busy");
  }
}

async function streamAnswer(query, { follow, refresh }) {
  const signal = reset();
  showWaiting("Searching…");
  stream = new AnswerStream(query, signal, (answer) => show(answer, follow), { refresh });
  try {
    await (follow ? followPosition(signal) : stream.readUntilDone());
  } catch (error) {
    if (signal.aborted) return;
    if ($("#places").childElementCount) showStopped("The search was cut short.");
    else hideSummary({ welcome: false });
    throw error;
  }
  stream.keepCurrent();
}

function followPosition(signal) {
  const showInterruption = () => signal.aborted || showStopped("The connection is lost. Trying again…");
  const move = withErrorDisplay($("#error"), (to) => stream.move(to));
  const { lat, lon } = stream.query;
  watchPosition({ lat, lon }, MIN_MOVE_METRES, signal, move, (error) => showMessage($("#error"), error.message));
  return stream.follow(showInterruption);
}

function show(answer, isFollowing) {
  showSummary(answer, isFollowing);
  list.show(answer.places, getKind(answer.kind));
  map.show(answer.area, answer.places);
  $("#downloads").hidden = !answer.places.length;
  $("#downloads [value=ical]").hidden = !getKind(answer.kind).isDated;
  $("#downloads [value=vcard]").hidden = getKind(answer.kind).hasSlots;
  $("#more").hidden = !(answer.more && answer.done && stream.query.limit < MAX_LIMIT);
  if (scrollToAnswer && answer.places.length) scrollPastForm();
}

/** Gives the results the whole screen on a phone. The desktop layout does not scroll. */
function scrollPastForm() {
  const behavior = matchMedia("(prefers-reduced-motion)").matches ? "instant" : "smooth";
  scrollToAnswer = false;
  window.scrollBy({ top: Math.max(0, form.getBoundingClientRect().bottom), behavior });
}

function submit(options) {
  if (form.reportValidity()) search(readFormQuery(options), { saveUrl: true });
  else if (options?.useDevicePosition) selectDevicePosition();
}

function openUrl() {
  fillFormFromUrl();
  const formQuery = readFormQuery();
  if (formQuery.q) return search(formQuery);
  searchCount++;
  reset();
  showMessage($("#error"), null);
  hideSummary({ welcome: true });
}

/** Fetched rather than linked, so that the browser's list of downloads does not keep the position. */
const downloadResults = withErrorDisplay($("#error"), async (parameters) => {
  const response = await fetchResponse(`/api/places?${new URLSearchParams({ ...stream.query, search: false, ...parameters })}`);
  saveFile(await response.blob(), response.headers.get("Content-Disposition").match(/"(.+)"/)[1]);
});

/** Browsers match a suggestion's label too, so "Apo" offers pharmacy. */
async function suggestTopics() {
  const languages = [...navigator.languages.map((tag) => tag.split("-")[0]), "en", "de"];
  const createOption = ({ name, words = {} }) => {
    const others = new Set(languages.map((language) => words[language]?.[0]).filter((word) => word && word !== name));
    return createElement("option", { value: name }, [...others].join(", "));
  };
  $("#topic-names").replaceChildren(...(await callApi("GET", "/api/topics")).topics.map(createOption));
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  scrollToAnswer = matchMedia("(pointer: coarse)").matches;
  if (scrollToAnswer) document.activeElement.blur(); // hides the on-screen keyboard
  submit();
});
for (const control of [form.elements.radius_km, form.elements.open_now]) {
  control.addEventListener("change", () => stream && submit());
}
$("#locate").addEventListener("click", () => submit({ useDevicePosition: true }));
$("#follow").addEventListener("change", (event) => submit({ useDevicePosition: event.target.checked }));
for (const chip of $("#suggestions").children) {
  chip.addEventListener("click", () => {
    form.elements.q.value = chip.value;
    if (form.elements.near.value) submit();
    else form.elements.near.focus();
  });
}
$("#more").addEventListener("click", () => search(shownFormQuery, { limit: MAX_LIMIT }));
$("#refresh").addEventListener("click", () => search(shownFormQuery, { limit: stream.query.limit, refresh: true }));
$("#share").addEventListener("click", () => openShareDialog(stream.query));
for (const button of $("#downloads").querySelectorAll("button")) {
  button.addEventListener("click", () => downloadResults({ format: button.value }));
}
window.addEventListener("popstate", () => hasUrlChanged() && openUrl());

withErrorDisplay($("#error"), suggestTopics)();
openUrl();
