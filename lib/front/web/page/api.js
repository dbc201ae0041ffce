/** Calling the API. The token goes in a header, and never in a cookie or an address, so no other site can have it sent. */

const ROOT = "../api/v1";

/** Several servers may share an origin, each under a path of its own. */
const TOKEN_KEY = `symbi token ${location.pathname}`;

/** It tells of `signedout`, `unreachable`, `reached` and `decided`. */
export const news = new EventTarget();

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if there was no answer
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function storedToken() {
  return sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY) ?? undefined;
}

/**
 * Without one, it forgets the last.
 * @param {string} [token]
 */
export function keepToken(token, isForThisTab = false) {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(TOKEN_KEY);
  if (token) (isForThisTab ? sessionStorage : localStorage).setItem(TOKEN_KEY, token);
}

/**
 * @param {string} address
 * @param {RequestInit} init
 * @param {string} [token] one to try, in place of the stored one
 */
export async function send(address, init, token) {
  const headers = { authorization: `Bearer ${token ?? storedToken() ?? ""}` };
  const response = await fetch(address, { ...init, headers }).catch(() => init.signal?.throwIfAborted());
  const isReached = response !== undefined && response.status < 500;
  news.dispatchEvent(new Event(isReached ? "reached" : "unreachable"));
  if (!response) throw new ApiError("The server does not answer", 0);
  if (response.ok) return response;
  if (response.status === 401 && token === undefined) news.dispatchEvent(new Event("signedout"));
  const { error = `The server answered ${response.status}` } = await response.json().catch(() => ({}));
  throw new ApiError(error, response.status);
}

/**
 * A number that JavaScript would change, such as 1.0 or one of 64 bits, is kept as its text.
 * @param {string} json
 */
function parse(json) {
  const { rawJSON } = /** @type {{ rawJSON?: (text: string) => unknown }} */ (JSON);
  return JSON.parse(
    json,
    (_key, value, /** @type {{ source?: string }} */ { source } = {}) =>
      rawJSON && source && typeof value === "number" && source !== String(value) ? rawJSON(source) : value,
  );
}

/**
 * @param {string} path
 * @param {AbortSignal} [signal]
 * @param {string} [token]
 */
export async function get(path, signal, token) {
  return parse(await (await send(ROOT + path, { signal }, token)).text());
}

/**
 * @param {string} path
 * @param {string} [body] JSON
 */
export async function post(path, body) {
  return parse(await (await send(ROOT + path, { method: "POST", body })).text());
}

/**
 * Those that are empty are left out.
 * @param {Record<string, string | number | null | undefined>} parameters
 */
export function queryOf(parameters) {
  const given = Object.entries(parameters).flatMap(([name, value]) => value || value === 0 ? [[name, `${value}`]] : []);
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

/**
 * Yields the name and data of each server-sent event. An `EventSource` could not send the token.
 * @param {string} path
 * @param {AbortSignal} signal
 */
export async function* follow(path, signal) {
  const { body } = await send(ROOT + path, { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let piece; (piece = (await reader?.read())?.value) !== undefined;) {
    const frames = (unread + piece).split("\n\n");
    unread = frames.pop() ?? "";
    for (const frame of frames) {
      const [, name, data] = /^event: (\w+)\ndata: (.*)$/s.exec(frame) ?? [];
      if (name) yield { name, data: name === "status" ? parse(data) : JSON.parse(data) };
    }
  }
}

/**
 * Does something again and again, with a pause before each time, until it gives true or the signal comes. A tab that is
 * out of sight rests. A request that fails has been told of by `news`, and is left to the next time.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} act
 */
export async function repeat(milliseconds, signal, act, firstPause = milliseconds) {
  for (let pause = firstPause;; pause = milliseconds) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    while (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
    if (signal.aborted || await act().catch(reportIfOurs) === true) return;
  }
}

/** @param {Error} error */
export function reportIfOurs(error) {
  if (!(error instanceof ApiError) && error.name !== "AbortError") console.error(error);
}
