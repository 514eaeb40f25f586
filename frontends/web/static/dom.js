// DOM helpers. Strings become text nodes, so markup from a page or a user is never parsed.

export const $ = (selector) => document.querySelector(selector);

/** `on…` attributes become listeners. Attributes and children that are null or false are omitted. */
export function createElement(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (isPresent(value)) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(2).filter(isPresent));
  return node;
}

const isPresent = (value) => value !== null && value !== undefined && value !== false;

export function createIcon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#i-${name}`);
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.append(use);
  return svg;
}

export function createIconButton(name, label, onclick) {
  return createElement("button", { type: "button", class: "bare", title: label, "aria-label": label, onclick }, createIcon(name));
}

/** A link to another site. The server returns only http and https URLs. */
export function createExternalLink(href, attributes, ...children) {
  return createElement("a", { href, target: "_blank", rel: "noreferrer", ...attributes }, ...children);
}

/** Capitalises a lower-case message, unless its first word is a URL or a parameter name. */
export const capitalizeMessage = (text) => text.replace(/^\p{Ll}(?=\p{L}*(?: |$))/u, (letter) => letter.toUpperCase());

export const formatCount = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** Shows the message in the element, or hides the element if there is none. */
export function showMessage(node, message) {
  node.textContent = capitalizeMessage(message ?? "");
  node.hidden = !message;
}

/** Wraps `action` so that its errors are shown in `node`. */
export function withErrorDisplay(node, action) {
  return async (...values) => {
    showMessage(node, null);
    try {
      await action(...values);
    } catch (error) {
      if (error.name !== "AbortError") showMessage(node, error.message);
    }
  };
}

export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  createElement("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
