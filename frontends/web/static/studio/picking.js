// What a click or a selection in the page stands for: a text, a link, and the elements that hold them.

const NAME_LIKE = /^[a-z][a-z_-]{2,23}$/i;
const PRICE_LIKE = /^\D{0,4}\d[\d.,]*\D{0,4}$/;
const CURRENCY = /\p{Sc}|^[A-Z]{3}|[A-Z]{3}$/u;
const DECIMAL_POINT_LANGUAGES = /^(|en|ja|zh|ko|hi|he|th)(-|$)/i;

/** The selection; else a price with its cents; else the clicked line of an element that holds several; else the element. */
export function getPickedValue({ target, view, clientY }) {
  const selection = view.getSelection();
  const lines = (target.innerText ?? "").trim().split(/[\n\t]+/);
  const { text, element } = selection.toString()
    ? { text: selection.toString(), element: selection.getRangeAt(0).commonAncestorContainer }
    : findSplitPrice(target) ?? { text: lines.length > 1 ? getLineAt(target, clientY) : getTextWithoutStruckOut(target, lines[0]), element: target };
  const linkElement = target.closest("[data-link]");
  const picked = { text: toValue(collapseWhitespace(text), element), link: toValue(linkElement?.dataset.link, linkElement) };
  return picked.text || picked.link ? { ...picked, name: inferFieldName(target) } : null;
}

function toValue(text, node) {
  const index = (node?.closest ? node : node?.parentElement)?.closest("[data-node]")?.dataset.node;
  return text ? { text, node: index === undefined ? null : +index } : null;
}

/** A former price inside the clicked element is no part of its value, unless it is all the text. */
function getTextWithoutStruckOut(element, text) {
  const struckOut = [...element.querySelectorAll("*")].filter((node) => getComputedStyle(node).textDecorationLine.includes("line-through"));
  return struckOut.reduce((rest, node) => rest.replace(node.innerText.trim(), ""), text).trim() || text;
}

/** Finds a price at or around `target` whose cents have their own markup, as in `$19<sup>97</sup>`. */
function findSplitPrice(target) {
  for (let element = target; element && PRICE_LIKE.test(element.innerText?.replace(/\s/g, "") ?? ""); element = element.parentElement) {
    const nodes = getVisibleTextNodes(element);
    const parts = nodes.map((node) => node.data.trim());
    const index = parts.findLastIndex((part) => /^[.,]?\d\d(?![.,]?\d)/.test(part));
    const [amount, cents] = [parts.slice(0, index).join(""), parts.slice(index).join("")];
    if (index < 1 || !/\d[.,]?$/.test(amount)) continue;
    if (!CURRENCY.test(amount + cents) && !nodes[index].parentElement.closest("sup, [class*=cent], [class*=frac], [class*=decimal]")) continue;
    const hasSeparator = /[.,]$/.test(amount) || /^[.,]/.test(cents);
    return { text: amount + (hasSeparator ? "" : getDecimalSeparator(amount, element)) + cents, element };
  }
  return null;
}

function getDecimalSeparator(amount, element) {
  if (/\d[.,]\d/.test(amount)) return /\d,\d/.test(amount) ? "." : ",";
  return DECIMAL_POINT_LANGUAGES.test(element.closest("[lang]")?.lang ?? "") ? "." : ",";
}

function getVisibleTextNodes(element) {
  const walker = element.ownerDocument.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) if (walker.currentNode.data.trim() && walker.currentNode.parentElement.checkVisibility()) nodes.push(walker.currentNode);
  return nodes;
}

/** Returns the text of the line of `element` at the coordinate `y`. */
function getLineAt(element, y) {
  const runs = [[]];
  for (const child of element.childNodes) {
    const breaks = child.nodeType === Node.ELEMENT_NODE && (child.localName === "br" || !getComputedStyle(child).display.startsWith("inline"));
    if (breaks) runs.push([]);
    else runs.at(-1).push(child);
  }
  const containsY = (node) => {
    const range = element.ownerDocument.createRange();
    range.selectNodeContents(node);
    return [...range.getClientRects()].some((box) => box.top <= y && y <= box.bottom);
  };
  return runs.find((run) => run.some(containsY))?.map((node) => node.textContent).join("") ?? "";
}

const collapseWhitespace = (text) => text.replace(/\s+/g, " ").trim();

/** Suggests a field name from `itemprop` or a class. */
function inferFieldName(node) {
  const words = [node, node.parentElement].flatMap((candidate) => (candidate?.childElementCount > 1 && candidate !== node ? [] : [candidate?.getAttribute("itemprop"), ...(candidate?.classList ?? [])]));
  return words.find((word) => NAME_LIKE.test(word ?? ""))?.split(/-|__/).at(-1).toLowerCase() || "field";
}
