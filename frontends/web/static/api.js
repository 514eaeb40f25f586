// Calls to MIA's HTTP API. They throw an Error whose message is for the user.

/** The server could not be reached or is busy: the same call may work later. */
export class UnreachableError extends Error {
  constructor(message = "MIA cannot be reached. Check that it is running and that you are online.") {
    super(message);
  }
}

/** The server rejected the request with this HTTP status. */
export class HttpError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function fetchResponse(path, options = {}) {
  const response = await fetch(path, options).catch(throwUnreachable);
  if (response.ok) return response;
  throw await response.json().then(createError, () => new UnreachableError());
}

const createError = ({ error, status }) => (status === 503 ? new UnreachableError(error) : new HttpError(error, status));

export async function callApi(method, path, body, { signal, conditions } = {}) {
  const headers = { "Content-Type": "application/json", ...conditions };
  const response = await fetchResponse(path, { method, headers, body: JSON.stringify(body), signal });
  return response.status === 204 ? null : response.json();
}

/** Yields the data of each server-sent event. EventSource would hide the body of an error response. */
export async function* readEvents(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (;;) {
    const { value, done } = await reader.read().catch(throwUnreachable);
    if (done) return;
    const frames = (pending + value).split("\n\n");
    pending = frames.pop();
    for (const frame of frames.filter((text) => !text.startsWith(":"))) {
      const data = JSON.parse(frame.slice(frame.indexOf("data: ") + "data: ".length));
      if (frame.startsWith("event: failure")) throw createError(data);
      yield data;
    }
  }
}

function throwUnreachable(error) {
  throw error.name === "AbortError" ? error : new UnreachableError();
}
