// Step 5: a model's versions, which of them is live, and keeping it fresh.

import { activity } from "../activity.js";
import { get, modelPath, sendJson } from "../api.js";
import { h, show } from "../dom.js";
import { ago, count, isoDate, mapName, moneyIn, percent } from "../format.js";
import { reportLink } from "../report-link.js";
import { currencyOf, onChange, refresh, state } from "../state.js";
import { button, empty, figures, noModel, table } from "../widgets.js";
import { appendCard } from "./append.js";
import { evaluationCard } from "./evaluation.js";
import { indexCard } from "./price-index.js";

const VERSIONS_AT_ONCE = 10;

export function versionsStep() {
  const [title, age, list, status] = [h("h2"), h(""), h(".stack"), activity()];
  const said = h("", { role: "status", tabindex: -1 });
  const [index, evaluation, append] = [indexCard(), evaluationCard(), appendCard()];
  const view = h(".stack", {}, h(".card", {}, title, said, age, status, list), index, evaluation, append);
  const element = h("");
  let [shown, wanted] = [null, VERSIONS_AT_ONCE];

  // Only when it is on the screen, since each card makes the service load that version.
  function update() {
    const { current, step, mayManage } = state;
    if (step !== "versions") return;
    if (!mayManage)
      return show(element, empty("This key may only predict", "Enter the API key to see and change versions."));
    if (!current?.versions.length)
      return show(
        element,
        noModel(current, "Each fit becomes a version here, which you can test, promote and roll back."),
      );
    if (!view.isConnected) show(element, view);
    const { model, versions, live, problem } = current;
    if (model !== shown?.model) [age, list].forEach((part) => show(part));
    if (model !== shown?.model || live !== shown.live) show(said, problem && h("p.notice.error", {}, problem));
    shown = current;
    show(title, model);
    for (const part of [index, evaluation, append]) part.update(current);
    // A damaged version must not hide the others, which are the way out.
    const cardOf = (version) =>
      get(modelPath(model, version)).catch((failure) => {
        if (failure.code !== "model_damaged") throw failure;
        return { version, damaged: true, held_out: {} };
      });
    const listed = versions.filter((version, at) => version === live || at >= versions.length - wanted);
    status.run(null, () => Promise.all(listed.toReversed().map(cardOf)), {
      done: (cards) => showCards(current, cards),
    });
  }

  function showCards({ model, live, versions }, cards) {
    const money = moneyIn(currencyOf(model));
    const action = ({ version, damaged }) =>
      version === live
        ? h("span.badge", {}, "Live")
        : !damaged && button(version < live ? "Roll back" : "Promote", () => promote(model, version));
    const method = (each) =>
      each.damaged
        ? h("span.problem", {}, "Its file is damaged")
        : [mapName(each.feature_map), " ", h("small", {}, each.description)];
    const columns = [
      ["Version", (each) => h("strong", {}, count(each.version))],
      ["Status", action],
      ["Feature map", method],
      ["Fitted", (each) => isoDate(each.fitted_at)],
      ["Sales", (each) => count(each.n_rows), "number"],
      ["Typical error", (each) => percent(each.held_out.mdape), "number"],
      ["Average miss", (each) => money(each.held_out.mae), "number"],
      ["", (each) => !each.damaged && reportLink(model, each.version, status), "number"],
    ];
    const older = button("Show older versions", () => update((wanted += VERSIONS_AT_ONCE)));
    show(age, ageOf(cards.find(({ version }) => version === live) ?? {}));
    show(list, table(columns, cards, ".versions"), versions.length > cards.length && h(".actions", {}, older));
  }

  async function promote(model, version) {
    await status.run(null, () => sendJson(`models/${model}/live`, { version }, "PUT").then(() => refresh()));
    if (state.current.live === version) show(said, h("p.notice.good", {}, `Version ${version} is now live.`)).focus();
  }

  onChange("step models currency", update);
  return element;
}

function ageOf({ fitted_at: fittedAt, period }) {
  const pairs = [
    fittedAt && [ago(fittedAt), "the live version was fitted"],
    period && [ago(period.last), `its newest sale; they run from ${isoDate(period.first)} to ${isoDate(period.last)}`],
  ].filter(Boolean);
  return pairs.length > 0 && figures(...pairs);
}
