// Step 5: a model's versions, and which of them is live.

import { activity } from "../activity.js";
import { get, modelPath, sendJson } from "../api.js";
import { h, show } from "../dom.js";
import { count, mapName, money, percent } from "../format.js";
import { reportLink } from "../report-link.js";
import { loadModels, onChange, state } from "../state.js";
import { button, card, empty, table } from "../widgets.js";
import { evaluationCard } from "./evaluation.js";

const VERSIONS_AT_ONCE = 10;

export function versionsStep() {
  const [element, list, status] = [h(".stack"), h(".stack"), activity()];
  const said = h("", { role: "status", tabindex: -1 });
  let [evaluation, evaluated, wanted] = [null, null, VERSIONS_AT_ONCE];

  // Only when it is on the screen, since each card makes the service load that version.
  function refresh() {
    const { current } = state;
    if (location.hash !== "#versions") return;
    if (!current)
      return show(
        element,
        empty("No model yet", "Each fit becomes a version here, which you can test, promote and roll back."),
      );
    if (!current.card)
      return show(element, empty("This key may only predict", "Enter the API key to see and change versions.", null));
    const { model, versions } = current;
    if (evaluated !== String([model, versions])) {
      [evaluation, evaluated] = [evaluationCard(current), String([model, versions])];
      show(element, card(model, said, list, status), evaluation);
      show(said);
      show(list);
    }
    // A damaged version must not hide the others, which are the way out.
    const cardOf = (version) =>
      get(modelPath(model, version)).catch(({ message }) => ({ version, problem: message, held_out: {} }));
    const work = () => Promise.all(versions.slice(-wanted).toReversed().map(cardOf));
    status.run(null, work, { done: (cards) => showCards(current, cards) });
  }

  function showCards({ model, live, versions }, cards) {
    const action = ({ version }) =>
      version === live
        ? h("span.badge", {}, "Live")
        : button(version < live ? "Roll back" : "Promote", () => promote(model, version));
    const columns = [
      ["Version", (each) => h("strong", {}, count(each.version))],
      ["Status", action],
      [
        "Feature map",
        (each) =>
          each.problem
            ? h("span.problem", {}, each.problem)
            : [mapName(each.feature_map), " ", h("small", {}, each.description)],
      ],
      ["Sales", (each) => count(each.n_rows), "number"],
      ["Typical error", (each) => percent(each.held_out.mdape), "number"],
      ["Average miss", (each) => money(each.held_out.mae), "number"],
      ["", (each) => reportLink(model, each.version, status), "number"],
    ];
    const older = () => refresh((wanted += VERSIONS_AT_ONCE));
    show(
      list,
      table(columns, cards, ".versions"),
      versions.length > wanted && h(".actions", {}, button("Show older versions", older)),
    );
  }

  function promote(model, version) {
    const work = async () => {
      await sendJson(`models/${model}/live`, { version }, "PUT");
      await loadModels(model);
      show(said, h("p.notice.good", {}, `Version ${version} is now live.`)).focus();
    };
    status.run(null, work);
  }

  addEventListener("hashchange", refresh);
  onChange("model", () => {
    if (!state.current?.card) evaluated = null;
    refresh();
  });
  onChange("currency", () => {
    refresh();
    evaluation?.display();
  });
  return element;
}
