// What the steps share. The address says which model and step are shown, and the service says what is live.
// Steps listen for "models", "table", "currency" and "step".

import { get, Problem } from "./api.js";
import { storedKey } from "./key.js";

export const state = {
  // [{model, live, versions}], once they have been read.
  models: null,
  // False for the predict key.
  mayManage: true,
  // The entry that the address names, with its live version's `form`, or else the `problem` with it.
  current: null,
  // The sales chosen in the first step: {file, options, inspection}, and the currency of their prices.
  table: null,
  tableCurrency: "",
  step: null,
};

const changes = new EventTarget();
let [latestRefresh, predictKey] = [0, undefined];

export function onChange(kinds, listener) {
  for (const kind of kinds.split(" ")) changes.addEventListener(kind, listener);
}

export function change(kind, values) {
  Object.assign(state, values);
  changes.dispatchEvent(new Event(kind));
}

export const currencyOf = (model) => localStorage.getItem(`currency:${model}`) ?? "";

export function setCurrency(model, currency) {
  localStorage.setItem(`currency:${model}`, currency);
  change("currency");
}

export const modelInAddress = () => new URLSearchParams(location.search).get("model");
export const addressOf = (model, step = state.step) => `?model=${encodeURIComponent(model)}${step ? `#${step}` : ""}`;
export const entryOf = (name, models = state.models) => models?.find(({ model }) => model === name);

/** Makes the state agree with the address and the store. Nothing is announced unless something has changed. */
export async function refresh(options) {
  const call = ++latestRefresh;
  const { models, mayManage } = await listModels(options);
  const name = modelInAddress() || (entryOf("default", models) ?? models[0])?.model;
  const current = name ? await describe(name, entryOf(name, models), options) : null;
  if (call !== latestRefresh) return;
  if (name && !modelInAddress()) history.replaceState(null, "", addressOf(name, location.hash.slice(1)));
  if (JSON.stringify([models, mayManage, current]) !== JSON.stringify([state.models, state.mayManage, state.current]))
    change("models", { models, mayManage, current });
}

/** For a look that nobody asked for, whose failure is no news. */
export function refreshQuietly() {
  return refresh({ unattended: true }).catch((problem) => {
    if (!(problem instanceof Problem)) throw problem;
  });
}

/** It takes effect with the next refresh. */
export function turnTo(model) {
  if (model !== modelInAddress()) history.pushState(null, "", addressOf(model));
}

async function listModels(options) {
  try {
    if (storedKey() !== predictKey) return { ...(await get("models", options)), mayManage: true };
  } catch (problem) {
    if (problem.status !== 403 || !storedKey()) throw problem;
    predictKey = storedKey();
  }
  return { ...(await get("page/models", options)), mayManage: false };
}

async function describe(model, entry, options) {
  if (!entry) return { model, versions: [], problem: `There is no model named “${model}”.` };
  if (!entry.live) return { ...entry, problem: entry.error ?? `No version of ${model} is live.` };
  const known = state.current?.form;
  if (known?.model === model && known.version === entry.live) return { ...entry, form: known };
  try {
    return { ...entry, form: await get(`page/form/${model}`, options) };
  } catch (problem) {
    if (problem.code !== "model_damaged") throw problem;
    return { ...entry, problem: `Version ${entry.live} of ${model} is live, but its stored file is damaged.` };
  }
}
