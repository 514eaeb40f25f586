// The panel in which one example's fields are named and filled.

import { $, createElement, createIconButton } from "../dom.js";
import { scrollWithin } from "./scrolling.js";

const KINDS = { text: "Text", list: "List", link: "Link" };

/** Calls `actions.redraw` after a change of view, and `actions.relearn` after a change of labels. */
export function showEditor(session, actions) {
  $("#examples").replaceChildren(...session.getExamples(session.page).map((example, index) => renderExampleButton(session, example, index, actions)));
  $("#fields").replaceChildren(...session.fields.map((field) => renderField(session, field, actions)));
  $("#single").checked = $("#add-example").hidden = session.single;
  $("#drop-example").hidden = !session.fields.length;
  $("#add-example").hidden ||= session.isEmpty;
  showActive(session);
  scrollWithin($("#fields"), $("#fields .active"));
}

function showActive({ fields, active }) {
  [...$("#fields").children].forEach((row, index) => row.classList.toggle("active", fields[index] === active));
  $("#hint").textContent = getHint(fields, active);
}

function getHint(fields, active) {
  if (!fields.length) return "Click the first field of one record in the page, or select part of a text.";
  if (!active) return "Click another field of this record to add it. Name the fields here; to pick a value again, click its box first.";
  if (active.kind === "list") return `Click each “${active.name}” of this record, then another field's box or “+ Field”.`;
  return `Click this record's “${active.name}” in the page. If it has none, click the next box here.`;
}

function renderExampleButton(session, example, index, { redraw }) {
  const onclick = () => {
    session.edit(example);
    redraw();
  };
  const state = { "aria-pressed": String(example === session.example), "aria-label": `Example ${index + 1}` };
  return createElement("button", { type: "button", class: "small", ...state, onclick }, index + 1);
}

function renderField(session, field, { redraw, relearn }) {
  const name = createElement("input", { value: field.name, list: "place-fields", maxlength: 60, "aria-label": "Field name" });
  const kinds = Object.entries(KINDS).map(([value, label]) => createElement("option", { value, selected: value === field.kind }, label));
  const kind = createElement("select", { "aria-label": "Kind of field" }, kinds);
  const value = createElement("textarea", { rows: 1, "aria-label": `Value of ${field.name}`, placeholder: "Click it in the page, or type it" });
  value.value = (session.example.get(field) ?? []).map(({ text }) => text).join("\n");
  const activate = () => {
    session.active = field;
    showActive(session);
  };
  const withRelearn = (change) => () => {
    change();
    relearn();
  };
  name.addEventListener("focus", () => name.select());
  name.addEventListener("change", withRelearn(() => {
    session.rename(field, name.value);
    name.value = field.name;
    value.ariaLabel = `Value of ${field.name}`;
    showActive(session);
  }));
  kind.addEventListener("change", withRelearn(() => {
    field.kind = kind.value;
    activate();
  }));
  value.addEventListener("focus", activate);
  value.addEventListener("change", withRelearn(() => session.setTexts(field, value.value.split("\n").map((line) => line.trim()).filter(Boolean))));
  const remove = createIconButton("cross", "Remove this field", withRelearn(() => {
    session.dropField(field);
    redraw();
  }));
  const row = createElement("div", { class: "slot" }, name, kind, remove, value);
  row.style.setProperty("--colour", field.colour);
  return row;
}
