// The result list. Unchanged cards are not rebuilt, so they keep focus while results stream in.

import { createElement, createIcon, createExternalLink } from "../dom.js";

export class PlaceList {
  #items = new Map();

  constructor(node, { onHover, onSelect, onAddToCalendar }) {
    Object.assign(this, { node, onHover, onSelect, onAddToCalendar });
  }

  show(places, kind) {
    const ids = new Set(places.map((place) => place.id));
    for (const [id, item] of this.#items) {
      if (!ids.has(id) && this.#items.delete(id)) item.node.remove();
    }
    let next = this.node.firstElementChild;
    places.forEach((place, index) => {
      const node = this.#update(place, index + 1, kind);
      if (node === next) next = node.nextElementSibling;
      else this.node.insertBefore(node, next);
    });
  }

  highlight(ids) {
    for (const [id, item] of this.#items) item.node.classList.toggle("highlighted", ids.includes(id));
  }

  reveal(id) {
    const { node } = this.#items.get(id);
    node.querySelector("button").focus({ preventScroll: true });
    node.scrollIntoView({ block: "nearest" });
  }

  #update(place, number, kind) {
    const item = this.#items.get(place.id) ?? this.#add(place.id);
    const { distance, direction, rank, ...staticFields } = place.card;
    const signature = JSON.stringify(staticFields);
    const addToCalendar = kind.isDated && (() => this.onAddToCalendar(place.id));
    if (signature !== item.signature) item.node.replaceChildren(...renderCard(place.card, addToCalendar));
    item.signature = signature;
    item.node.querySelector(".number").textContent = number;
    item.node.querySelector(".distance").replaceChildren(...renderDistance(place));
    return item.node;
  }

  #add(id) {
    const [hover, leave] = [() => this.onHover([id]), () => this.onHover([])];
    const select = (event) => event.target.closest("a, .actions button") || this.onSelect(id);
    const listeners = { onmouseenter: hover, onfocusin: hover, onmouseleave: leave, onfocusout: leave, onclick: select };
    const item = { node: createElement("li", { class: "card", ...listeners }) };
    this.#items.set(id, item);
    return item;
  }
}

function renderCard(card, addToCalendar) {
  const action = { class: "button small" };
  const source = card.source_url ? createExternalLink(card.source_url, {}, card.source) : card.source;
  const phone = card.dial
    ? createElement("a", { ...action, href: `tel:${card.dial}`, "aria-label": `Call ${card.phone}` }, createIcon("phone"), card.phone)
    : card.phone && createElement("span", {}, card.phone);
  return [
    createElement("span", { class: "number", "aria-hidden": "true" }),
    createElement("h3", {}, createElement("button", { type: "button", title: "Show on the map" }, card.title)),
    createElement("p", { class: "distance" }),
    createElement("div", { class: "details" },
      card.when && createElement("p", { class: "hours when" }, createIcon("clock"), card.when),
      card.lines.map((line) => createElement("p", {}, line)),
      card.hours && createElement("p", { class: "hours", "data-open": String(card.open) }, createIcon("clock"), card.hours),
      createElement("div", { class: "actions" },
        phone,
        card.route && createExternalLink(card.route, action, createIcon("route"), "Route"),
        card.website && createExternalLink(card.website, action, createIcon("globe"), "Website"),
        addToCalendar && createElement("button", { ...action, type: "button", onclick: addToCalendar }, createIcon("calendar"), "Add to calendar"),
      ),
      createElement("p", { class: "source" }, "From ", source, card.age && `, ${card.age}`,
        card.field_sources.map(({ label, host, url }) => [` · ${label} from `, createExternalLink(url, {}, host)]),
      ),
    ),
  ];
}

function renderDistance({ card, bearing }) {
  const distance = createElement("b", {}, card.distance);
  if (!card.direction) return [distance];
  const arrow = createIcon("arrow");
  arrow.style.rotate = `${bearing}deg`;
  return [distance, createElement("span", {}, arrow, card.direction)];
}
