// The properties of record kinds, which the server renders into the page from its registry.

import { $ } from "../dom.js";

const KINDS = new Map(Object.entries(JSON.parse($("#answer").dataset.kinds)));

/** The defaults describe a user-defined kind. */
export const getKind = (name) => KINDS.get(name) ?? { noun: name, isDated: false, hasSlots: true };
