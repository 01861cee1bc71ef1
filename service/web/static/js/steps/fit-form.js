// The choices about the model itself, and the fit.

import { h, show } from "../dom.js";
import { CURRENCIES } from "../format.js";
import { change, currencyOf, entryOf, onChange, state } from "../state.js";
import { checkbox, field, form, select, stemOf } from "../widgets.js";
import { LABELS } from "../wording.js";
import { fitJob } from "./fit-job.js";

const MAPS = [
  ["auto", "Automatic (most accurate)"],
  ["linear", "Linear"],
  ["quadratic", "Quadratic"],
  ["polynomial", "Polynomial"],
  ["spline", "Spline"],
];
const HIGHEST_DEGREE = 40;

/** `target` is the field that names the column to estimate. The form's `outcome` is for the caller to place. */
export function fitForm(target, onMapChange) {
  const name = field("Model name", h("input", { autocapitalize: "off", spellcheck: "false" }));
  const map = field("Feature map", select(MAPS, "auto", { onchange: onMapChange }));
  const textbook = h("small", {}, "This map fits every row that has a price, even one of 0.");
  const degree = field("Degree", h("input", { inputmode: "numeric", placeholder: "Chosen for you" }));
  const currency = field("Prices are in", select(CURRENCIES));
  const comparables = checkbox(LABELS.comparables, false);
  const promote = checkbox("Make it the live version", true);
  const [consequence, submit] = [h(""), h("button.primary", {}, "Fit the model")];
  const outcome = fitJob("fit", submit, failed);
  const modelName = () => name.control.value.trim();
  let currencyKnown = false;

  /** A new file is a new model unless the user says otherwise. The first is the one that apps get by default. */
  function open(file, ownCurrency) {
    const stem = stemOf(file)
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[\W_]+|\W+$/g, "")
      .slice(0, 64);
    name.control.value = state.models?.length || ownCurrency ? stem : "default";
    name.complain("");
    [currency.control.value, currencyKnown] = [ownCurrency ?? "", Boolean(ownCurrency)];
    outcome.clear();
    update();
  }

  function update() {
    degree.hidden = map.control.value !== "polynomial";
    textbook.hidden = map.control.value === "auto";
    const replaced = promote.control.checked && entryOf(modelName())?.live;
    const warning = `This will replace version ${replaced} of ${modelName()}, which is live. You can roll back.`;
    show(consequence, Boolean(replaced) && h("p.notice", {}, warning));
    if (!currencyKnown) currency.control.value = currencyOf(modelName());
    if (currency.control.value !== state.tableCurrency) change("currency", { tableCurrency: currency.control.value });
  }

  function refuse(culprit, message) {
    culprit.complain(message);
    culprit.control.focus();
    return true;
  }

  function failed({ detail, message }) {
    return detail.startsWith("Option 'model'") && refuse(name, message);
  }

  function start() {
    const typed = degree.hidden ? "" : degree.control.value.trim();
    if (!target.control.value) return refuse(target, "Choose the column that holds the price.");
    if (!modelName()) return refuse(name, "Give the model a name.");
    if (typed && !(/^\d+$/.test(typed) && typed >= 1 && typed <= HIGHEST_DEGREE))
      return refuse(degree, `Give a whole number from 1 to ${HIGHEST_DEGREE}, or leave it blank.`);
    const choices = {
      model: modelName(),
      feature_map: { kind: map.control.value, ...(typed && { degree: Number(typed) }) },
      comparables: comparables.control.checked,
      promote: promote.control.checked,
    };
    outcome.start(state.table.file, { ...state.table.options, ...choices }, currency.control.value);
  }

  const parts = [target, name, map, textbook, degree, currency, comparables, promote, consequence, submit];
  const element = form(start, ".card", h("h2", {}, "Model"), parts);
  currency.addEventListener("input", () => (currencyKnown = true));
  element.addEventListener("input", update);
  element.addEventListener("input", outcome.clearError);
  onChange("models", update);
  onChange("table", outcome.clearError);
  return Object.assign(element, { open, outcome, mapKind: () => map.control.value });
}
