// Step 2: one house's estimate, and the reasons for it.

import { activity } from "../activity.js";
import { sendJson } from "../api.js";
import { waterfall } from "../charts/waterfall.js";
import { h, show } from "../dom.js";
import { featureValue, money, percent } from "../format.js";
import { reportLink } from "../report-link.js";
import { onChange, state } from "../state.js";
import { card, empty, field, form, notices, select, table } from "../widgets.js";
import { curveCard } from "./curve.js";
import { houseFields } from "./house-form.js";
import { snippets } from "./snippets.js";

const TYPING_MILLISECONDS = 300;
const LEVELS = [0.5, 0.8, 0.9, 0.95];
const COMPARABLES = 5;
const COMPARABLES_COLUMNS = 5;

export function priceStep() {
  const element = h("");
  const typed = new Map();
  let [view, model] = [null, null];
  onChange("model", () => {
    if (state.current?.model !== model) typed.clear();
    model = state.current?.model;
    view = state.current && pricing(state.current, typed);
    show(
      element,
      view ?? empty("No model yet", "Fit one on your sales, or on the demo, and a form for its columns appears here."),
    );
  });
  onChange("currency", () => view?.price());
  return element;
}

function pricing(current, typed) {
  const { model, version, live, schema } = current;
  const house = houseFields(schema, typed);
  const level = field(
    "Range",
    select(
      LEVELS.map((each) => [each, `${percent(each, 0)} sure`]),
      0.9,
    ),
  );
  const [status, curve, code] = [activity(), curveCard(current), snippets()];
  const [headline, reasons, similar] = [h(".stack", { "aria-live": "polite" }), h(""), h("")];
  const report = version && reportLink(model, version, status, ".button");
  const results = h(".stack", { hidden: true }, h(".card", {}, headline), reasons, curve, similar, code);
  let timer;

  function price() {
    clearTimeout(timer);
    const [row, chance] = [house.row(), Number(level.control.value)];
    const request = { model, version, level: chance, rows: [row] };
    const extras = { explain: true, comparables: current.card?.comparables ? COMPARABLES : 0 };
    code.update({ ...request, version: version === live ? undefined : version });
    status.run(null, () => sendJson("predict", { ...request, ...extras }), {
      done: (reply) => answered(request, reply),
      failed,
    });
  }

  function answered(request, reply) {
    const [prediction] = reply.predictions;
    const typeOf = (name) => house.fields.find((each) => each.name === name)?.type;
    const given = new Map(Object.entries(request.rows[0]));
    house.complain([]);
    results.hidden = false;
    results.classList.remove("stale");
    show(headline, estimate(reply, current.card), notices(prediction.warnings));
    show(
      reasons,
      card(
        "Why",
        waterfall(prediction, (name) => (given.has(name) ? featureValue(given.get(name), typeOf(name)) : "")),
      ),
    );
    show(similar, prediction.comparables && comparables(prediction.comparables, current.card, typeOf));
    curve.update(request, reply);
  }

  function failed({ errors }) {
    results.classList.add("stale");
    return house.complain(errors);
  }

  function submit() {
    price();
    // On a narrow screen the answer is below the form.
    results.firstChild.scrollIntoView({ block: "nearest" });
  }

  const actions = h(".actions", {}, h("button.primary", {}, "Estimate"), report);
  const header = h("header", {}, h("h2", {}, "The house"), version && h("small", {}, `Version ${version}`));
  const entry = form(submit, ".card", header, h(".fields.house", {}, house.fields, level), actions, status);
  for (const each of house.fields) each.addEventListener("input", () => typed.set(each.name, each.control.value));
  entry.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(price, TYPING_MILLISECONDS);
  });
  price();
  return Object.assign(h(".split", {}, entry, results), { price });
}

function estimate({ predictions: [{ value, low, high }], level, as_of: asOf }, modelCard) {
  const about = `Estimated ${modelCard?.target ?? "price"}${asOf ? `, ${featureValue(asOf, "date")}` : ""}`;
  const place = `${Math.max(0, Math.min(99, (100 * (value - low)) / (high - low) || 0))}%`;
  return h(
    ".headline",
    {},
    h("", {}, h("small", {}, about), h("p.estimate", {}, money(value))),
    low != null &&
      h(
        ".range",
        {},
        h("small", {}, `${percent(level, 0)} of such houses sell within`),
        h(".track", {}, h("i", { "--from": place })),
        h("span", {}, money(low)),
        h("span", {}, money(high)),
      ),
  );
}

function comparables(sales, { importance }, typeOf) {
  const names = Object.keys(importance).filter(typeOf).slice(0, COMPARABLES_COLUMNS);
  const columns = [
    ...names.map((name) => [name, ({ features }) => featureValue(features[name], typeOf(name))]),
    ["Sold for", ({ price }) => money(price), "number"],
    ["Adjusted", (sale) => money(sale.adjusted_price), "number"],
  ];
  const note = h("small", {}, "An adjusted price allows for how that sale differs from this house.");
  return card("Similar sales", table(columns, sales, ".rows"), note);
}
