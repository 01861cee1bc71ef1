// Calls to the service. Paths are relative, so that the page also works under a proxy's prefix.

import { askForKey, storedKey } from "./key.js";

const POLL_MILLISECONDS = 250;

export class Problem extends Error {
  constructor({ detail, status, errors = [] }) {
    super(detail);
    Object.assign(this, { status, errors });
  }
}

export async function send(path, { headers, ...options } = {}) {
  const key = storedKey();
  const authorization = key && { Authorization: `Bearer ${key}` };
  const response = await fetch(path, { ...options, headers: { ...headers, ...authorization } }).catch(() => {
    const orFile =
      options.body instanceof FormData ? " If the file has changed since you chose it, choose it again." : "";
    throw new Problem({ detail: `The service did not answer. Check that it is running, and try again.${orFile}` });
  });
  if (response.ok) return response;
  const { status } = response;
  const problem = new Problem(
    await response.json().catch(() => ({ status, detail: `The server answered ${status}.` })),
  );
  if (status === 401 && (await askForKey(key ? problem.message : ""))) return send(path, { headers, ...options });
  throw problem;
}

export const get = async (path, options) => (await send(path, options)).json();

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

export const uploadForJson = async (path, file, options) => (await upload(path, file, options)).json();

/** A fit or a comparison. Tells `progress` the share done, the step, and how to cancel. */
export async function runJob(path, file, options, progress) {
  let job = await (await upload(path, file, options, { Prefer: "respond-async" })).json();
  const address = `jobs/${job.id}`;
  // The next look at the job shows whether this worked.
  const cancel = () => send(address, { method: "DELETE" }).catch(() => {});
  while (job.status === "queued" || job.status === "running") {
    progress(job.progress, job.step, cancel);
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    job = await get(address);
  }
  if (job.status === "done") return job.result;
  throw new Problem(job.error ?? { detail: "Cancelled. Nothing was changed." });
}

export const modelPath = (model, version, part = "") => `models/${model}${part}?version=${version}`;
