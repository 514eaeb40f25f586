/** Brings the node into its list's view. `scrollIntoView` would move a phone's whole page too. */
export function scrollWithin(list, node) {
  if (!node) return;
  const [outer, inner] = [list, node].map((target) => target.getBoundingClientRect());
  const getScrollDistance = (start, end) => Math.min(inner[start] - outer[start], Math.max(inner[end] - outer[end], 0));
  list.scrollBy(getScrollDistance("left", "right"), getScrollDistance("top", "bottom"));
}
