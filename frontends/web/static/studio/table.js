// The records that the wrapper finds on the open page, or those of the first guess.

import { $, formatCount, createElement, createIconButton } from "../dom.js";

export function showTable(session, preview, { onReject, onCorrect, onReveal }) {
  const rows = preview?.rows ?? [];
  const rejected = session.single ? [] : session.page.rejected;
  const truncationNote = preview && preview.count > rows.length ? `; the first ${rows.length} are shown` : "";
  $("#found").textContent = preview ? `${formatCount(preview.count, "record")} found${truncationNote}` : "No records yet";
  $("#restore").textContent = `Restore ${formatCount(rejected.length, "rejected row")}`;
  $("#restore").hidden = !rejected.length;
  const renderRow = (row, index) =>
    createElement("tr", { onclick: (event) => event.target.closest("button") || onReveal(row) },
      createElement("td", {},
        !session.single && createIconButton("cross", `Reject row ${index + 1}`, () => onReject(row.values)),
        createIconButton("edit", `Correct row ${index + 1}`, () => onCorrect(row)),
      ),
      createElement("td", {}, index + 1, session.findExample(row.values) && [" ", createElement("span", { class: "badge good" }, "example")]),
      session.fields.map(({ name }) => renderCell(row.values[name])),
    );
  const headings = session.fields.map((field) => renderHeader(field, rows.length > 1 ? preview.fill[field.name] : 1));
  const head = [createElement("th", {}, createElement("span", { class: "visually-hidden" }, "Actions")), createElement("th", {}, "Row"), headings];
  $("#rows").replaceChildren(rows.length ? renderTable("found", head, rows.map(renderRow)) : "");
}

export function renderPlainTable(fields, rows) {
  const renderRow = (row) => createElement("tr", {}, fields.map(({ name }) => renderCell(row[name])));
  return renderTable("guessed", fields.map((field) => renderHeader(field)), rows.map(renderRow));
}

function renderTable(kind, head, bodyRows) {
  return createElement("table", { class: kind }, createElement("thead", {}, createElement("tr", {}, head)), createElement("tbody", {}, bodyRows));
}

/** An incomplete column shows at most 99%. */
function renderHeader({ name, colour }, fill = 1) {
  const share = fill < 1 && createElement("span", { class: "fill" }, ` ${Math.min(Math.round(100 * fill), 99)}% filled`);
  const node = createElement("th", { scope: "col" }, name, share);
  if (colour) node.style.setProperty("--colour", colour);
  return node;
}

function renderCell(value) {
  const text = [value ?? []].flat().join(" | ");
  return createElement("td", { title: text }, text);
}
