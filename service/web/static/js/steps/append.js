// New sales, added to those that the live version kept.

import { h, show } from "../dom.js";
import { currencyOf } from "../state.js";
import { card, checkbox, dropZone, form } from "../widgets.js";
import { LABELS } from "../wording.js";
import { fitJob } from "./fit-job.js";

export function appendCard() {
  const [about, promote] = [h("p.muted"), checkbox("Make the new version the live one", true)];
  const submit = h("button.primary", {}, "Add them and refit");
  const outcome = fitJob("versions", submit);
  const choices = h(".stack", { hidden: true }, promote, h(".actions", {}, submit));
  const entry = form(start, ".stack", dropZone("Drop the new sales here", open), choices);
  const element = card("Add new sales", about, entry, outcome);
  let [model, file] = [null, null];

  function open(chosen) {
    [file, choices.hidden] = [chosen, false];
    outcome.clearError();
  }

  function start() {
    outcome.start(file, { model, append: true, promote: promote.control.checked }, currencyOf(model));
  }

  function update({ form: live, ...current }) {
    if (model && model !== current.model) outcome.clear();
    model = current.model;
    [element.hidden, entry.hidden] = [!live, !live?.takes_new_sales];
    show(
      about,
      live?.takes_new_sales
        ? `They join the sales of version ${live.version} of ${model}, which are fitted again as a new version. A sale that it has already counts once.`
        : `The live version kept no table of sales to add to. Fit all of them, with “${LABELS.comparables}” ticked.`,
    );
  }

  return Object.assign(element, { update });
}
