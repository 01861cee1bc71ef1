// Calls to the service. Paths are relative, so that the page also works under a proxy's prefix.

import { askForKey, storedKey } from "./key.js";
import { spoken } from "./wording.js";

export class Problem extends Error {
  /** `detail` is the service's own text, and `message` is that in the page's terms. No `status` is no answer. */
  constructor({ detail, status, code, errors = [] }) {
    super(spoken(detail));
    Object.assign(this, { detail, status, code, errors });
  }

  get mayPass() {
    return !this.status || this.status === 429 || (this.status > 500 && this.code !== "model_damaged");
  }
}

function unanswered(body) {
  const orFile = body instanceof FormData ? " If the file has changed since you chose it, choose it again." : "";
  throw new Problem({ detail: `The service did not answer. Check your connection, and that it is running.${orFile}` });
}

/** Resolves to the reply's `headers` and its whole body, a `blob`. An `unattended` call never asks for a key. */
export async function send(path, { headers, unattended, ...options } = {}) {
  const key = storedKey();
  const authorization = key && { Authorization: `Bearer ${key}` };
  const lost = () => unanswered(options.body);
  const response = await fetch(path, { ...options, headers: { ...headers, ...authorization } }).catch(lost);
  if (response.ok) return { headers: response.headers, blob: await response.blob().catch(lost) };
  const { status } = response;
  const problem = new Problem(
    await response.json().catch(() => ({ status, detail: `The server answered ${status}.` })),
  );
  if (status === 401 && !unattended && (await askForKey(key ? problem.message : "")))
    return send(path, { headers, ...options });
  throw problem;
}

const json = async ({ blob }) => JSON.parse(await blob.text());

export const get = (path, options) => send(path, options).then(json);

export function sendJson(path, body, method = "POST") {
  return get(path, { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });
}

export function upload(path, file, options, headers) {
  const body = new FormData();
  body.set("file", file);
  for (const [name, value] of Object.entries(options)) {
    if (value != null) body.set(name, typeof value === "object" ? JSON.stringify(value) : value);
  }
  return send(path, { method: "POST", body, headers });
}

export const uploadForJson = (...call) => upload(...call).then(json);

export const modelPath = (model, version, part = "") => `models/${model}${part}?version=${version}`;
