// The summary above the list: result count, progress, notices and credits.

import { $, formatCount, createElement, createExternalLink, capitalizeMessage } from "../dom.js";
import { getKind } from "./kinds.js";

export function showWaiting(message) {
  $("#welcome").hidden = true;
  $("#summary").hidden = false;
  $("#summary").classList.add("busy");
  $("#headline").textContent = $("#announcement").textContent = message;
  $("#understood").textContent = $("#progress").textContent = "";
  $("#tools").hidden = true;
  $("#notes").replaceChildren();
}

export function hideSummary({ welcome }) {
  $("#welcome").hidden = !welcome;
  $("#summary").hidden = true;
  $("#notes").replaceChildren();
}

export function showSummary(answer, isFollowing) {
  const headline = formatHeadline(answer);
  $("#summary").classList.toggle("busy", !answer.done);
  $("#headline").textContent = headline;
  $("#understood").textContent = answer.interpretation ? `Understood: ${answer.interpretation.summary}` : "";
  $("#progress").textContent = [...(isFollowing ? ["Following you"] : []), ...formatProgress(answer)].join(" · ");
  $("#tools").hidden = false;
  $("#refresh").disabled = !answer.done;
  const notes = createElement("div", { id: "notes" }, renderNotes(answer));
  if (!notes.isEqualNode($("#notes"))) $("#notes").replaceWith(notes);
  if (answer.done && $("#announcement").textContent !== headline) $("#announcement").textContent = headline;
}

export function showStopped(progress) {
  $("#summary").classList.remove("busy");
  $("#progress").textContent = progress;
}

function formatHeadline({ places, kind, more, done, area }) {
  const { noun, isDated } = getKind(kind);
  const within = `within ${area.radius_km} km`;
  if (!places.length) return done ? `Nothing found ${within}` : "Searching…";
  const first = isDated ? "The next " : "The nearest ";
  return `${more ? first : ""}${formatCount(places.length, noun)} ${done ? within : "so far…"}`;
}

function formatProgress({ progress: { fetched, extracted, skipped }, done }) {
  if (!fetched && !Object.keys(skipped).length) return done ? [] : ["looking for pages"];
  const reasons = Object.entries(skipped).sort((a, b) => b[1] - a[1]);
  const total = reasons.reduce((sum, [, count]) => sum + count, 0);
  const reasonText = reasons.slice(0, 3).map(([reason]) => reason).join(", ");
  return [`${formatCount(fetched, "page")} fetched, ${extracted} with records${total ? `, ${total} skipped (${reasonText})` : ""}`];
}

function renderNotes({ notices, failures, credits, link, area }) {
  return [
    ...failures.map((line) => createElement("p", { class: "note bad" }, capitalizeMessage(line))),
    ...notices.map((line) => createElement("p", { class: "note" }, linkTownNames(capitalizeMessage(line), area.centre.others))),
    ...(link ? [createElement("p", { class: "note" }, "When nothing is open, try ", createExternalLink(link, {}, new URL(link).host), ".")] : []),
    ...credits.map((line) => createElement("p", { class: "credit" }, line)),
  ];
}

/** Links each alternative town in `text` to the same search in that town. */
function linkTownNames(text, towns) {
  const town = towns.find((label) => text.includes(label));
  if (!town) return [text];
  const query = new URLSearchParams(location.search);
  query.set("near", town);
  query.delete("here");
  query.delete("follow");
  const [before, after] = [text.slice(0, text.indexOf(town)), text.slice(text.indexOf(town) + town.length)];
  return [...linkTownNames(before, towns), createElement("a", { href: `?${query}` }, town), ...linkTownNames(after, towns)];
}
