// The sandboxed page: selection of values, and highlighting of extracted values.
// The frame runs no script; this module manipulates it from the parent.

import { getPickedValue } from "./picking.js";

export class PageFrame {
  #source = null;
  #retriedSource = null;
  #sheet = null;
  #nodes = new Map();
  #hasHighlights = false;
  #highlightArguments = [[], []];

  /** `onMissing` resolves when the server has the page again. */
  constructor(frame, onPick, onMissing) {
    Object.assign(this, { frame, onPick, onMissing });
    frame.addEventListener("load", () => this.#attach());
  }

  open(page, styled) {
    const source = `/studio/pages/${page.key}${styled ? "" : "?styles=off"}`;
    if (source === this.#source) return;
    this.#source = source;
    this.#sheet = null;
    this.#hasHighlights = false;
    this.frame.style.visibility = "hidden"; // until the click listener is attached
    this.frame.contentWindow.location.replace(source);
  }

  /** Each location is { slot, node, start, end }: a field name, an element index, and text offsets. */
  highlight(fields, locations) {
    this.#highlightArguments = [fields, locations];
    if (!this.#sheet) return;
    const { CSS, Highlight } = this.frame.contentWindow;
    const rules = ["* { cursor: crosshair !important; user-select: text !important }", "[data-pointed] { outline: 2px solid #2563eb !important }"];
    CSS.highlights.clear();
    fields.forEach((field, index) => {
      const highlight = new Highlight();
      for (const location of locations.filter(({ slot }) => slot === field.name)) {
        const node = this.#nodes.get(location.node);
        if (node) highlight.add(createRange(node, location));
      }
      CSS.highlights.set(`field-${index}`, highlight);
      rules.push(`::highlight(field-${index}) { background: color-mix(in srgb, ${field.colour} 35%, white); color: #111 }`);
    });
    this.#sheet.replaceSync(rules.join("\n"));
    if (!this.#hasHighlights && locations.length) this.#scrollToRecords(locations);
    this.#hasHighlights ||= locations.length > 0;
  }

  reveal(location) {
    const node = this.#nodes.get(location.node);
    if (!node) return;
    const view = this.frame.contentWindow;
    view.scrollBy(0, node.getBoundingClientRect().top - view.innerHeight / 3);
    this.#outlineNode(node);
  }

  /** A page without its styles may begin with screens of menus. */
  #scrollToRecords(locations) {
    const boxes = locations.map((location) => [location, this.#nodes.get(location.node)?.getBoundingClientRect()]).filter(([, box]) => box?.height);
    const inView = boxes.some(([, box]) => box.bottom > 0 && box.top < this.frame.contentWindow.innerHeight);
    if (boxes.length && !inView) this.reveal(boxes[0][0]);
  }

  #attach() {
    const { contentDocument: page, contentWindow: view } = this.frame;
    if (!page?.querySelector("[data-node]")) return this.#retry();
    this.#retriedSource = null;
    this.#nodes = new Map([...page.querySelectorAll("[data-node]")].map((node) => [+node.dataset.node, node]));
    this.#sheet = new view.CSSStyleSheet();
    page.adoptedStyleSheets = [this.#sheet];
    for (const link of page.links) link.draggable = false;
    page.addEventListener("mouseover", (event) => this.#outlineNode(event.target));
    page.addEventListener("mouseout", () => this.#outlineNode(null));
    page.addEventListener("click", (event) => {
      event.preventDefault();
      const value = event.detail > 1 ? null : getPickedValue(event);
      view.getSelection().removeAllRanges();
      if (value) this.onPick(value);
    });
    this.frame.style.visibility = "";
    this.highlight(...this.#highlightArguments);
  }

  async #retry() {
    if (!this.#source || this.#source === this.#retriedSource) return;
    this.#retriedSource = this.#source;
    await this.onMissing();
    this.frame.contentWindow.location.replace(this.#source);
  }

  #outlineNode(node) {
    this.frame.contentDocument.querySelector("[data-pointed]")?.removeAttribute("data-pointed");
    node?.setAttribute("data-pointed", "");
  }
}

/** `start` and `end` count non-whitespace characters. The range may extend past `element`. */
function createRange(element, { start, end }) {
  const range = element.ownerDocument.createRange();
  const walker = element.ownerDocument.createTreeWalker(element.ownerDocument.body, NodeFilter.SHOW_TEXT);
  range.selectNodeContents(element);
  walker.currentNode = element;
  for (let offset = 0; end !== null && walker.nextNode(); ) {
    for (const { 0: character, index } of walker.currentNode.data.matchAll(/[^\s\x85]/gu)) {
      if (offset++ === start) range.setStart(walker.currentNode, index);
      if (offset < end) continue;
      range.setEnd(walker.currentNode, index + character.length);
      return range;
    }
  }
  return range;
}
