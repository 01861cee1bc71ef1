// The choices about the model itself, the fit, and its outcome.

import { activity } from "../activity.js";
import { runJob } from "../api.js";
import { h, show } from "../dom.js";
import { count, mapName, money, percent } from "../format.js";
import { reportLink } from "../report-link.js";
import { loadModels, onChange, rememberCurrency, state } from "../state.js";
import { checkbox, field, figures, form, notices, select } from "../widgets.js";

const MAPS = [
  ["auto", "Automatic (most accurate)"],
  ["linear", "Linear"],
  ["quadratic", "Quadratic"],
  ["polynomial", "Polynomial"],
  ["spline", "Spline"],
];

/** `target` is the field that names the column to estimate; the outcome goes in `outcome`. */
export function fitForm(target, outcome) {
  const name = field("Model name", h("input", { value: "default", autocapitalize: "off", spellcheck: "false" }));
  const map = field("Feature map", select(MAPS, "auto", { onchange: showDegree }));
  const degree = field("Degree", h("input", { inputmode: "numeric", placeholder: "Chosen for you" }));
  const comparables = checkbox("Keep sales, to show similar ones", false);
  const promote = checkbox("Make it the live version", true);
  const submit = h("button.primary", {}, "Fit the model");
  const status = activity();
  let named = false;

  function showDegree() {
    degree.hidden = map.control.value !== "polynomial";
  }

  function options() {
    const typed = degree.control.value.trim();
    const chosenDegree = !degree.hidden && typed && { degree: /^\d+$/.test(typed) ? Number(typed) : typed };
    return {
      model: name.control.value.trim(),
      feature_map: { kind: map.control.value, ...chosenDegree },
      comparables: comparables.control.checked,
      promote: promote.control.checked,
    };
  }

  async function fit(progress) {
    const { file, options: reading, currency } = state.table;
    const card = await runJob("fit", file, { ...reading, ...options() }, progress);
    if (currency) rememberCurrency(card.model, currency);
    await loadModels(card.model);
    return card;
  }

  function failed({ message }) {
    const culprit = message.startsWith("Option 'model'")
      ? name
      : message.startsWith("Option 'feature_map") && !degree.hidden && degree;
    if (culprit) culprit.complain(message);
    return Boolean(culprit);
  }

  function done(card) {
    show(outcome, fitted(card));
    outcome.querySelector(".primary").focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  function start() {
    for (const each of [name, degree]) each.complain("");
    if (!target.control.value) return target.complain("Choose the column that holds the price.");
    show(outcome);
    status.run("Sending the file", fit, { done, failed, disable: submit });
  }

  showDegree();
  name.addEventListener("input", () => (named = true));
  onChange("model", () => !named && state.current && (name.control.value = state.current.model));
  return form(start, ".card", h("h2", {}, "Model"), target, name, map, degree, comparables, promote, submit, status);
}

function fitted(card) {
  const { model, version, live, held_out: heldOut } = card;
  const status = activity();
  const isLive = live === version;
  const next = isLive ? ["#price", "Price a house"] : ["#versions", "See the versions"];
  return h(
    ".card",
    {},
    h(
      "header",
      {},
      h(
        "h2",
        {},
        `Version ${version} of ${model} is ${isLive ? "live" : "ready"} `,
        h("small", {}, mapName(card.feature_map)),
      ),
      h(
        ".actions",
        {},
        reportLink(model, version, status, ".button"),
        h("a.button.primary", { href: next[0] }, next[1]),
      ),
    ),
    figures(
      [percent(heldOut.mdape), "typical error on unseen sales"],
      [percent(heldOut.ppe10, 0), "within 10% of the price"],
      [money(heldOut.mae), "average miss"],
      [count(card.n_rows), "sales used"],
    ),
    notices(card.warnings),
    status,
  );
}
