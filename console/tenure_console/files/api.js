// The public HTTP API, which is all that the console uses.
import { forget, randomText, token } from "./sign-in.js";

const { api: base } = await (await fetch("config.json")).json();

class Problem extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function call(method, path, query = {}, body = undefined, key = randomText()) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const bearer = await token();
  const headers = {
    ...(bearer && { authorization: `Bearer ${bearer}` }),
    ...(body && { "content-type": "application/json" }),
    ...(method === "POST" && { "idempotency-key": key }),
  };
  const address = base + path + (given.length ? `?${new URLSearchParams(given)}` : "");
  const reply = await fetch(address, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Problem("Tenure cannot be reached just now.", 0);
  });
  const answer = await reply.json().catch(() => ({}));
  if (reply.ok) return answer;
  if (reply.status === 401 && bearer) {
    forget();
    dispatchEvent(new Event("signedout"));
  }
  throw new Problem(answer.detail ?? answer.message ?? `HTTP ${reply.status}`, reply.status);
}

const unanswered = new Map();

export const get = (path, query) => call("GET", path, query);
export const put = (path, body) => call("PUT", path, {}, body);
export const remove = (path, query) => call("DELETE", path, query);

/** A request that got no reply keeps its key, so sending it again cannot do it twice. */
export async function post(path, body = {}) {
  const request = JSON.stringify([path, body]);
  if (!unanswered.has(request)) unanswered.set(request, randomText());
  try {
    const answer = await call("POST", path, {}, body, unanswered.get(request));
    unanswered.delete(request);
    return answer;
  } catch (problem) {
    if (problem.status >= 400 && problem.status < 500) unanswered.delete(request);
    throw problem;
  }
}

export async function every(path, query = {}) {
  const items = [];
  let cursor;
  do {
    const page = await get(path, { ...query, cursor });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

export async function upload(scope, file) {
  let state = await post("/v1/documents/uploads", { scope, name: file.name, size: file.size });
  const sent = await fetch(state.url.startsWith("/") ? base + state.url : state.url, {
    method: "PUT",
    body: file,
  });
  if (!sent.ok) throw new Problem(`It could not be sent (HTTP ${sent.status}).`, sent.status);
  for (;;) {
    state = await get(`/v1/documents/uploads/${state.id}`);
    if (state.error) throw new Problem(state.error, 400);
    if (state.document) return state;
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}
