// The topics page: a list, and a dialog that edits one.

import { callApi } from "../api.js";
import { $, formatCount, createElement, createIcon, withErrorDisplay, showMessage } from "../dom.js";
import { formatTopic, parseTopic } from "./notation.js";

const [dialog, form] = [$("dialog"), $("dialog form")];
const nameField = form.elements.name;
let topics = [];
let etags = {};
let edited = {};
let conditions = {};

async function loadTopics() {
  const response = await callApi("GET", "/api/topics");
  etags = response.etags;
  topics = response.topics.filter((topic) => topic.name !== "anything");
  renderTopics();
}

function renderTopics() {
  const filterText = $("#filter").value.trim().toLowerCase();
  const matches = topics.filter((topic) => [topic.name, ...getWords(topic), ...(topic.aliases ?? [])].join("\n").toLowerCase().includes(filterText));
  $("#topics").replaceChildren(...(matches.length ? matches.map(renderTopic) : [createElement("li", { class: "muted" }, "No topic has that word.")]));
}

const getWords = (topic) => Object.values(topic.words ?? {}).flat();

function renderTopic(topic) {
  const sites = Object.values(topic.sites ?? {}).flat().length;
  return createElement("li", {},
    createElement("button", { type: "button", "aria-label": `Edit ${topic.name}`, onclick: () => edit(topic) },
      createElement("b", {}, topic.name),
      createIcon("edit"),
      createElement("span", {}, getWords(topic).join(", ")),
      sites > 0 && createElement("span", {}, formatCount(sites, "entry site")),
    ),
  );
}

function edit(topic) {
  edited = topic;
  conditions = topic.name ? { "If-Match": etags[topic.name] } : { "If-None-Match": "*" };
  for (const [name, text] of Object.entries(formatTopic(topic))) form.elements[name].value = text;
  nameField.readOnly = Boolean(topic.name);
  $("#remove").hidden = !topic.name;
  $("#editing").textContent = topic.name ? `Edit “${topic.name}”` : "New topic";
  showMessage($("#refusal"), null);
  dialog.showModal();
}

/** The edited topic with the form's changes. The text notation is lossy, so unchanged fields are not parsed again. */
function readForm() {
  const [texts, originalTexts] = [Object.fromEntries(new FormData(form)), formatTopic(edited)];
  const changes = Object.entries(parseTopic(texts)).filter(([field]) => texts[field] !== originalTexts[field]);
  return { ...edited, ...Object.fromEntries(changes) };
}

/** Sends a change that applies only if the stored topic is still the one that the dialog was opened with. */
async function sendChange(method, path, body) {
  try {
    await callApi(method, path, body, { conditions });
  } catch (error) {
    if (error.status !== 412) throw error;
    await loadTopics();
    throw edited.name ? new Error(`${error.message}. Copy your changes, then cancel to see the current topics.`) : error;
  }
  await loadTopics();
  dialog.close();
}

const topicExists = (name) => topics.some((topic) => topic.name.toLowerCase() === name.toLowerCase());

form.addEventListener("submit", withErrorDisplay($("#refusal"), async (event) => {
  event.preventDefault();
  const topic = readForm();
  await sendChange("POST", "/api/topics", topic);
  showMessage($("#done"), `Saved “${topic.name}”.`);
}));

$("#remove").addEventListener("click", withErrorDisplay($("#refusal"), async () => {
  const name = nameField.value;
  if (!confirm(`Remove your version of “${name}”?`)) return;
  await sendChange("DELETE", `/api/topics/${encodeURIComponent(name)}`);
  showMessage($("#done"), topicExists(name) ? `“${name}” is as it came again.` : `Removed “${name}”.`);
}));

$("#cancel").addEventListener("click", () => dialog.close());
$("#new").addEventListener("click", () => edit({}));
$("#filter").addEventListener("input", renderTopics);
withErrorDisplay($("#error"), loadTopics)();
