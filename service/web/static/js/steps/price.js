// Step 2: one house's estimate, and the reasons for it.

import { activity } from "../activity.js";
import { sendJson } from "../api.js";
import { h, show } from "../dom.js";
import { listed, moneyIn, percent } from "../format.js";
import { reportLink } from "../report-link.js";
import { currencyOf, onChange, refreshQuietly, state } from "../state.js";
import { button, field, form, noModel, select } from "../widgets.js";
import { comparablesCard } from "./comparables.js";
import { curveCard } from "./curve.js";
import { cautions, estimate, historyCard, reasonsCard } from "./estimate.js";
import { asSent, houseForm } from "./house-form.js";
import { snippets } from "./snippets.js";

const TYPING_MILLISECONDS = 300;
const LEVELS = [0.5, 0.8, 0.9, 0.95];
const USUAL_LEVEL = 0.9;
const COMPARABLES = 5;

export function priceStep() {
  const element = h("");
  let view = null;
  onChange("models", () => {
    const described = state.current?.form;
    if (described && described === view?.described) return;
    const focused = view?.house.focused();
    view = described ? pricing(described) : null;
    const promise = "Fit one on your sales, or on the demo, and a form for its columns appears here.";
    show(element, view ?? noModel(state.current, promise));
    view?.house.focusOn(focused);
  });
  onChange("currency", () => view?.price());
  return element;
}

function pricing(described) {
  const { model } = described;
  const house = houseForm(described);
  const chances = LEVELS.map((each) => [each, `${percent(each, 0)} sure`]);
  const level = field("Range", select(chances, USUAL_LEVEL));
  const [status, reporting, curve, code] = [activity(), activity(), curveCard(described), snippets()];
  const [answer, before, after] = [h(""), h(".stack"), h(".stack")];
  const headline = h(".card.answer", { "aria-live": "polite" }, answer, status);
  const results = h(".stack.results", { hidden: true }, before, curve, after, code);
  let timer;

  // It names no version, so the live one answers.
  function price() {
    clearTimeout(timer);
    const [row, chance] = [house.row(), Number(level.control.value)];
    if (!row) {
      status.forget();
      house.complain([]);
      return unanswered("Give a fact or two about the house, and its estimate appears here.");
    }
    const request = { model, ...(chance !== USUAL_LEVEL && { level: chance }), rows: [asSent(row, described)] };
    const comparables = described.keeps_sales ? COMPARABLES : 0;
    const extras = { explain: true, comparables, ...(described.has_index && { history: true }) };
    status.run(null, () => sendJson("predict", { ...request, ...extras }), {
      done: (reply) => answered(row, request, reply),
      failed,
    });
  }

  function answered(row, request, reply) {
    if (reply.version !== described.version) refreshQuietly();
    const [prediction] = reply.predictions;
    const priced = { described, row, reply, prediction, money: moneyIn(currencyOf(model)) };
    house.complain([]);
    show(answer, estimate(priced));
    show(before, cautions(priced, house.focusOn), reasonsCard(priced), comparablesCard(priced));
    show(after, historyCard(priced));
    results.hidden = false;
    curve.update(priced);
    code.update(request);
  }

  function unanswered(...why) {
    results.hidden = true;
    show(answer, why.length > 0 && h("p.muted", {}, why));
  }

  function failed({ errors }) {
    // The form may be that of a version which is no longer live.
    refreshQuietly();
    const wrong = house.complain(errors);
    if (wrong.length)
      unanswered(
        "No estimate yet. Check ",
        button(listed(wrong), () => house.focusOn(wrong[0]), ".link"),
      );
    else unanswered();
    return wrong.length > 0;
  }

  const clear = button("Clear", () => price(house.clear()));
  const report = state.mayManage && reportLink(model, described.version, reporting, ".button");
  const actions = h(".actions", {}, h("button.primary", {}, "Estimate"), clear, report);
  const header = h("header", {}, h("h2", {}, "The house"), level);
  const entry = form(price, ".card", header, house, actions, reporting);
  entry.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(price, TYPING_MILLISECONDS);
  });
  price();
  return Object.assign(h(".pricing", {}, headline, entry, results), { described, house, price });
}
