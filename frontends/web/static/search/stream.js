// One query's event stream. Applies the server's deltas to the full result list.

import { UnreachableError, callApi, readEvents, fetchResponse } from "../api.js";

const RETRY_MS = 3000;
const RELOAD_MS = 30_000;

const compareRanks = (a, b) => a.card.rank.map((number, index) => number - b.card.rank[index]).find(Boolean) ?? 0;
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function ignoreUnreachable(error) {
  if (!(error instanceof UnreachableError)) throw error;
}

export class AnswerStream {
  #answer = null;
  #connection = null;
  #location = null;
  #pendingChanges = Promise.resolve();
  #refresh;

  /** `onAnswer` gets each event with `places` holding all places so far, in order, each with its `card`. */
  constructor(query, signal, onAnswer, { refresh }) {
    Object.assign(this, { query, signal, onAnswer });
    this.#refresh = refresh;
  }

  /** Ends when the search is done. */
  async readUntilDone() {
    await this.#read({});
    if (!this.#answer?.done) throw new UnreachableError("The connection broke before the search was done.");
  }

  /** Reloads the finished answer from the store while the page is visible, since departures and opening states expire. */
  keepCurrent() {
    const { progress, failures, credits, notices, places } = this.#answer;
    const mergeSearchReport = (answer) => ({
      ...answer,
      progress,
      failures,
      credits: [...new Set([...credits, ...answer.credits])],
      notices: places.length || answer.places.length ? answer.notices : notices,
    });
    const reload = () =>
      document.hidden || this.#read({ search: false }, mergeSearchReport).catch(() => {}); // the next reload tries again
    const intervalId = setInterval(reload, RELOAD_MS);
    this.signal.addEventListener("abort", () => clearInterval(intervalId));
    document.addEventListener("visibilitychange", reload, { signal: this.signal });
  }

  /** Runs until the signal aborts, and reconnects after a lost connection. */
  async follow(onInterruption) {
    for (;;) {
      await this.#read({ follow: true }).catch((error) => this.#connection.signal.aborted || ignoreUnreachable(error));
      this.signal.throwIfAborted();
      this.#location = null;
      onInterruption();
      await sleep(RETRY_MS);
    }
  }

  /** Sends changes sequentially, so that an old position cannot arrive after a newer one. */
  move(point) {
    this.query = { ...this.query, ...point };
    const send = () => this.#location && this.#sendQuery();
    this.#pendingChanges = this.#pendingChanges.then(send, send);
    return this.#pendingChanges;
  }

  /** If the change does not arrive, the stream is closed, so that `follow` reopens it with the current query. */
  async #sendQuery() {
    const connection = this.#connection;
    try {
      await callApi("PUT", this.#location, this.query, { signal: this.signal });
    } catch (error) {
      if (error.status !== 404) ignoreUnreachable(error);
      connection.abort();
    }
  }

  async #read(options, transformAnswer = (answer) => answer) {
    const requestedQuery = this.query;
    const parameters = new URLSearchParams({ ...requestedQuery, ...options, ...(this.#refresh && { refresh: true }), cards: true });
    this.#connection?.abort();
    this.#connection = new AbortController();
    const signal = AbortSignal.any([this.signal, this.#connection.signal]);
    const response = await fetchResponse(`/api/events?${parameters}`, { signal });
    this.#refresh = false;
    this.#location = response.headers.get("Location");
    if (this.query !== requestedQuery) await this.move({});
    const places = new Map();
    for await (const event of readEvents(response)) {
      event.removed.forEach((id) => places.delete(id));
      event.places.forEach((place, index) => places.set(place.id, { ...place, card: event.cards[index] }));
      this.#answer = transformAnswer({ ...event, places: [...places.values()].sort(compareRanks) });
      this.onAnswer(this.#answer);
    }
  }
}
