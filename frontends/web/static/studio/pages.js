// The server's copies of the pages. The browser has each page's source, and sends it again after a restart.

import { callApi } from "../api.js";

/** A Blob is shared by all snapshots, and IndexedDB stores it once. */
export const toPage = ({ html, ...page }) => ({ ...page, source: new Blob([html]) });

export async function sendPages(pages) {
  for (const page of pages) page.key = (await callApi("POST", "/api/studio/restore", { html: await page.source.text(), url: page.url })).key;
}

/** Returns the result of `request`, which is repeated once if the server has lost one of `pages`. */
export async function withPages(pages, request) {
  try {
    return await request();
  } catch (error) {
    if (error.status !== 410) throw error;
    await sendPages(pages);
    return request();
  }
}
