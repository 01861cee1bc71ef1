// What the steps share. They listen for "model", "table" and "currency".

import { get, modelPath } from "./api.js";

export const state = {
  models: [],
  // {model, version, live, versions, schema, card, spans}. A predict key gets only `model` and `schema`.
  current: null,
  // The sales chosen in the first step: {file, options, inspection}.
  table: null,
  currency: "",
};

const changes = new EventTarget();
let latestLoad = 0;

export const onChange = (what, listener) => changes.addEventListener(what, listener);

export function change(what, values) {
  Object.assign(state, values);
  changes.dispatchEvent(new Event(what));
}

export const rememberCurrency = (model, currency) => localStorage.setItem(`currency:${model}`, currency);

/** Reads the store again, and turns to the model `wanted`, or else the first. */
export async function loadModels(wanted) {
  const load = ++latestLoad;
  let models = [];
  let current;
  try {
    models = (await get("models")).models.filter(({ versions }) => versions.length);
  } catch (problem) {
    if (problem.status !== 403) throw problem;
    const model = wanted ?? "default";
    current = { model, schema: await get(`models/${encodeURIComponent(model)}/schema`), spans: {} };
    models = [current];
  }
  const summary =
    [wanted, "default"].map((name) => models.find(({ model }) => model === name)).find(Boolean) ?? models[0];
  current ??= summary && (await describe(summary));
  if (load !== latestLoad) return;
  change("model", { models, current, currency: localStorage.getItem(`currency:${current?.model}`) ?? "" });
}

async function describe(summary) {
  const { model, live, versions } = summary;
  const version = live ?? versions.at(-1);
  const paths = [
    modelPath(model, version),
    modelPath(model, version, "/schema"),
    `page/spans/${model}?version=${version}`,
  ];
  const [card, schema, spans] = await Promise.all(paths.map((path) => get(path)));
  return { ...summary, version, card, schema, spans };
}
