// Converts between a topic and the text of its form fields.

const EVERYWHERE = "*";

const splitLines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
const splitItems = (text) => splitLines(text.replace(/[,;]/g, "\n"));

/** "DE: https://…" is keyed by "DE"; the colon after a URL's scheme is not a key separator. */
function parseKeyedLines(text, defaultKey) {
  return splitLines(text).map((line) => line.match(/^([^:/]+?)\s*:(?!\/\/)\s*(.*)$/)?.slice(1) ?? [defaultKey, line]);
}

function groupByKey(pairs) {
  const groups = new Map();
  for (const [key, values] of pairs) groups.set(key, [...(groups.get(key) ?? []), ...values]);
  return Object.fromEntries(groups);
}

const normalizeRegion = (key) => (key.length === 2 ? key.toUpperCase() : key);
const formatRegionLine = (key, url) => (key === EVERYWHERE ? url : `${key}: ${url}`);

export function formatTopic({ name = "", words = {}, aliases = [], unless = [], osm = [], sites = {}, link = {} }) {
  return {
    name,
    words: Object.entries(words).map(([language, list]) => `${language}: ${list.join(", ")}`).join("\n"),
    aliases: aliases.join(", "),
    unless: unless.join(", "),
    osm: osm.join(", "),
    sites: Object.entries(sites).flatMap(([key, urls]) => urls.map((url) => formatRegionLine(key, url))).join("\n"),
    link: Object.entries(link).map(([key, url]) => formatRegionLine(key, url)).join("\n"),
  };
}

export function parseTopic({ name, words, aliases, unless, osm, sites, link }) {
  return {
    name: name.trim(),
    words: groupByKey(parseKeyedLines(words, "en").map(([language, text]) => [language.toLowerCase(), splitItems(text)])),
    aliases: splitItems(aliases),
    unless: splitItems(unless),
    osm: splitItems(osm),
    sites: groupByKey(parseKeyedLines(sites, EVERYWHERE).map(([key, url]) => [normalizeRegion(key), [url]])),
    link: Object.fromEntries(parseKeyedLines(link, EVERYWHERE).map(([key, url]) => [normalizeRegion(key), url])),
  };
}
