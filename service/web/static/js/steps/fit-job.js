// A fit's progress, and then the version that it made.

import { activity } from "../activity.js";
import { h, show } from "../dom.js";
import { count, counted, mapName, moneyIn, percent } from "../format.js";
import { jobActivity } from "../jobs.js";
import { reportLink } from "../report-link.js";
import { addressOf, currencyOf, entryOf, onChange, refreshQuietly, setCurrency, state, turnTo } from "../state.js";
import { figures, notices, setAside } from "../widgets.js";

/** For the step named `step`, whose button `submit` is off while the fit runs. */
export function fitJob(step, submit, failed) {
  const [status, result] = [jobActivity(step, { done, failed, disable: submit }), h("")];
  const element = h(".stack", {}, status, result);
  let card = null;

  function start(file, options, currency) {
    display(null);
    status.start("fit", file, options, { label: `Fitting ${options.model}`, currency });
    status.scrollIntoView({ block: "center" });
  }

  // Someone who has gone on to another step is left to their work.
  async function done(fitted, { currency }) {
    setCurrency(fitted.model, currency);
    if (state.step === step) turnTo(fitted.model);
    await refreshQuietly();
    display(fitted);
    if (state.step === step) result.querySelector(".primary").focus();
  }

  function display(fitted) {
    card = fitted;
    show(result, card && summary(card));
  }

  onChange("models currency", () => display(card));
  return Object.assign(element, { start, clear: () => display(null), clearError: status.clearError });
}

function summary(card) {
  const { model, version, held_out: heldOut, suspects, appended } = card;
  const [status, money] = [activity(), moneyIn(currencyOf(model))];
  const isLive = (entryOf(model) ?? card).live === version;
  const [step, action] = isLive ? ["price", "Price a house"] : ["versions", "See the versions"];
  const title = `Version ${version} of ${model} is ${isLive ? "live" : "ready"} `;
  const next = h("a.button.primary", { href: addressOf(model, step) }, action);
  const distrusted =
    suspects?.count > 0 && `${counted(suspects.count, "sale")} had an unlikely price, and counted for less.`;
  const added = appended && `${counted(appended.added, "sale")} added, and ${count(appended.repeated)} already known.`;
  return h(
    ".card",
    {},
    h(
      "header",
      {},
      h("h2", {}, title, h("small", {}, mapName(card.feature_map))),
      h(".actions", {}, reportLink(model, version, status, ".button"), next),
    ),
    figures(
      [percent(heldOut.mdape), "typical error on unseen sales"],
      [percent(heldOut.ppe10, 0), "within 10% of the price"],
      [money(heldOut.mae), "average miss"],
      [count(card.n_rows), "sales used"],
    ),
    notices([...card.warnings, ...setAside(card.excluded)]),
    [added, distrusted].map((text) => text && h("small", {}, text)),
    status,
  );
}
