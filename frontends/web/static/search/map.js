// The map: the user, distance rings and a numbered pin for each position. It needs no tiles.

import { createElement } from "../dom.js";

const OSM_CREDIT = '© <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors';
const RINGS_KM = [0.1, 0.25, 0.5, 1, 2, 5, 10, 25, 50, 100, 250];
const KM_PER_DEGREE = 111.195;
const FIT_OPTIONS = { padding: [32, 32], maxZoom: 16, animate: false };
const PIXELS_PER_PIN = 30;
const LEGEND = "Dashed pins are approximate";

export class PlaceMap {
  #area = null;
  #pins = new Map();
  #rings = L.layerGroup();
  #isUserControlled = false;

  constructor(node, { onHover, onSelect }) {
    Object.assign(this, { onHover, onSelect });
    this.map = L.map(node, { zoomSnap: 0.25, maxZoom: 19, zoomControl: false }).setView([30, 0], 2);
    this.map.attributionControl.setPrefix("Leaflet");
    L.control.zoom({ position: "topright" }).addTo(this.map);
    const { tiles } = node.dataset;
    if (tiles) L.tileLayer(tiles, { maxZoom: 19, attribution: OSM_CREDIT }).addTo(this.map);
    this.#rings.addTo(this.map);
    this.map.on("zoomend", () => this.#drawRings());
    for (const type of ["pointerdown", "wheel", "keydown"]) {
      node.addEventListener(type, () => (this.#isUserControlled = true), { capture: true, passive: true });
    }
  }

  clear() {
    this.#isUserControlled = false;
    this.#area = null;
    this.#drawRings();
    this.#drawPins([]);
  }

  /** Fits the view to the nearest places. After the user pans or zooms, it only keeps the centre visible. */
  show(area, places) {
    const centre = L.latLng(area.centre.point);
    const moved = this.#area && !centre.equals(this.#area.centre.point);
    this.#area = area;
    this.map.getContainer().classList.remove("idle");
    this.map.invalidateSize();
    const nearest = places.slice(0, Math.ceil(this.map.getSize().y / PIXELS_PER_PIN)).map(getPoint);
    const bounds = nearest.length ? L.latLngBounds([centre, ...nearest]) : centre.toBounds(area.radius_km * 2000);
    if (!this.#isUserControlled) this.map.fitBounds(bounds, FIT_OPTIONS);
    else if (moved) this.map.panInside(centre, FIT_OPTIONS);
    this.#drawRings();
    this.#drawPins(places);
    this.map.attributionControl.removeAttribution(LEGEND);
    if (places.some(isApproximate)) this.map.attributionControl.addAttribution(LEGEND);
  }

  highlight(ids) {
    for (const pin of this.#pins.values()) {
      const highlighted = pin.ids.some((id) => ids.includes(id));
      pin.marker.getElement().classList.toggle("highlighted", highlighted);
      pin.marker.setZIndexOffset(highlighted ? 1e6 : pin.zIndex);
    }
  }

  reveal(id) {
    const { marker } = [...this.#pins.values()].find((pin) => pin.ids.includes(id));
    this.#isUserControlled = true;
    this.map.setView(marker.getLatLng(), Math.max(this.map.getZoom(), 15));
  }

  /** Places known only by their postcode share a position, and therefore a pin. */
  #drawPins(places) {
    const groups = new Map();
    places.forEach((place, index) => {
      const key = String(getPoint(place));
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push({ ...place, number: index + 1 });
    });
    for (const [key, pin] of this.#pins) {
      if (!groups.has(key) && this.#pins.delete(key)) pin.marker.remove();
    }
    for (const [key, group] of groups) {
      const pin = this.#pins.get(key) ?? this.#addPin(key, group[0]);
      pin.ids = group.map((place) => place.id);
      pin.zIndex = 40 * (places.length - group[0].number); // nearer pins are on top
      pin.marker.setZIndexOffset(pin.zIndex);
      labelPin(pin.marker.getElement(), group);
    }
  }

  #addPin(key, place) {
    const icon = L.divIcon({ className: "pin", iconSize: [28, 28] });
    const pin = { marker: L.marker(getPoint(place), { icon, keyboard: false }).addTo(this.map) };
    pin.marker.on({
      mouseover: () => this.onHover(pin.ids),
      mouseout: () => this.onHover([]),
      click: () => this.onSelect(pin.ids),
    });
    this.#pins.set(key, pin);
    return pin;
  }

  /** Draws the radius, and the two largest inner rings that fit the view. */
  #drawRings() {
    this.#rings.clearLayers();
    if (!this.#area) return;
    const { centre: { point }, radius_km: radius } = this.#area;
    const view = this.map.getBounds();
    const visibleKm = (view.getNorth() - view.getSouth()) * KM_PER_DEGREE / 2;
    const inner = RINGS_KM.filter((km) => km < Math.min(radius, visibleKm) && km > visibleKm / 6).slice(-2);
    for (const km of [...inner, radius]) {
      const className = km === radius ? "ring outer" : "ring";
      this.#rings.addLayer(L.circle(point, { radius: km * 1000, className, interactive: false }));
      this.#addMarker([point.lat + km / KM_PER_DEGREE, point.lon], "ring-label", [56, 18], km < 1 ? `${km * 1000} m` : `${km} km`);
    }
    this.#addMarker(point, "you", [18, 18], "");
  }

  #addMarker(point, className, iconSize, text) {
    const icon = L.divIcon({ className, iconSize, html: createElement("span", {}, text) });
    this.#rings.addLayer(L.marker(point, { icon, interactive: false, keyboard: false, zIndexOffset: -1000 }));
  }
}

const getPoint = (place) => [place.lat, place.lon];
const isApproximate = (place) => place.precision !== "house";

function labelPin(node, group) {
  const [first, ...others] = group;
  const approximate = isApproximate(first);
  node.classList.toggle("approximate", approximate);
  node.title = group.map((place) => place.card.title).join("\n") + (approximate ? `\n(placed by ${first.precision} only)` : "");
  node.replaceChildren(createElement("span", {}, first.number, others.length > 0 && createElement("small", {}, `+${others.length}`)));
}
