// Step 4: error against complexity, for the sales chosen in the first step.

import { legend, plot } from "../charts/plot.js";
import { h, show } from "../dom.js";
import { count, mapName, moneyIn, percent } from "../format.js";
import { jobActivity } from "../jobs.js";
import { onChange, state } from "../state.js";
import { card, checkbox, empty, field, form, notices, select, setAside, table } from "../widgets.js";
import { degreesCard } from "./degrees.js";

const DEGREES = [2, 3, 4, 6, 8, 10];
const VERDICTS = { too_close: "Too close to call", too_simple: "Too simple", too_complex: "Too complex" };
// Bars are cut at this many times the lowest held-out error: a wild fit would flatten all the others.
const TALLEST = 3;

export function compareStep() {
  const [choices, outcome, submit] = [h(".stack"), h(""), h("button.primary", {}, "Compare")];
  const status = jobActivity("compare", { done: display, disable: submit });
  let [shownTable, degrees] = [undefined, null];

  // Only when it is on the screen, since drawing it sends the file.
  function refresh() {
    if (state.step !== "compare" || shownTable === state.table) return;
    if (shownTable) show(outcome);
    shownTable = state.table;
    status.clearError();
    degrees = shownTable?.options.target && shownTable.inspection ? degreesCard(shownTable) : null;
    const why = "Choose a file and the column to estimate. Comparing stores nothing.";
    const none = empty("No sales to compare on", why, ["Choose your sales", "fit"]);
    show(choices, degrees ? [degrees, candidatesForm(shownTable, submit, start)] : none);
  }

  function start(options) {
    const { file } = shownTable;
    show(outcome);
    status.start("compare", file, options, { label: `Comparing on ${file.name}`, currency: state.tableCurrency });
  }

  function display(comparison, { label, currency }) {
    show(outcome, card(label.replace("Comparing", "Compared"), results(comparison, moneyIn(currency))));
    outcome.scrollIntoView({ block: "nearest" });
  }

  onChange("step table", refresh);
  onChange("currency", () => degrees?.draw());
  return h(".stack", {}, choices, status, outcome);
}

function candidatesForm({ options, inspection }, submit, start) {
  const highest = field("Polynomials up to degree", select(DEGREES, 6));
  const splits = [["random", "Random sales"], ...(inspection.sale_date ? [["time", "Later sales"]] : [])];
  const split = field("Test on", select(splits));
  const withAuto = checkbox("Include the automatic map, which takes longer", true);

  const caution = h("p.notice", { hidden: true }, "Without it, every row that has a price is used, even one of 0.");
  withAuto.addEventListener("change", () => (caution.hidden = withAuto.control.checked));

  function submitted() {
    const candidates = Array.from({ length: highest.control.value }, (_, at) => ({
      kind: "polynomial",
      degree: at + 1,
    }));
    if (withAuto.control.checked) candidates.push({ kind: "auto" });
    start({ ...options, candidates, split: split.control.value });
  }

  const parts = [h("h2", {}, "With every column"), h(".fields.wide", {}, highest, split), withAuto, caution];
  return form(submitted, ".card", parts, h(".actions", {}, submit));
}

function results({ candidates, reason, excluded, baseline_mse: baseline, more_sales: moreSales }, money) {
  const root = (mse) => money(mse == null ? null : Math.sqrt(mse));
  const columns = [
    ["Feature map", (each) => [mapName(each.feature_map), each.error && h("p.problem", {}, each.error.message)]],
    ["Verdict", (each) => (each.verdict === "best" ? h("span.badge", {}, "Best") : VERDICTS[each.verdict])],
    ["Weights", (each) => count(each.n_weights), "number"],
    ["Training error", (each) => root(each.train_mse), "number"],
    ["Held-out error", (each) => root(each.held_out_mse), "number"],
    ["Variance's share", (each) => percent(each.held_out_mse ? each.variance / each.held_out_mse : null), "number"],
  ];
  return [
    h("p.notice.good", {}, reason, " ", moreSales),
    notices(setAside(excluded)),
    baseline > 0 && chart(candidates, baseline),
    legend(["rest", "Held out: bias² and noise"], ["variance", "Held out: variance"], ["train", "Training"]),
    h(
      "small",
      {},
      "A bar with an arrow runs off the top. Variance is the error that comes from which sales happened to be fitted. ",
      "The table gives root mean squared errors.",
    ),
    table(columns, candidates),
  ];
}

function chart(candidates, baseline) {
  const share = (mse) => (mse == null ? null : mse / baseline);
  const scored = candidates.map((each) => share(each.held_out_mse)).filter((value) => value != null);
  const tallest = Math.min(Math.max(...scored), Math.max(TALLEST * Math.min(...scored), scored[0]));
  const top = 1.15 * tallest || 1;
  const [places, trained] = [[...candidates.keys()], candidates.map((each) => share(each.train_mse))];
  const polynomials = places.filter((at) => candidates[at].feature_map.kind === "polynomial");
  const bars = ({ bar, text }, { bias2_plus_noise: rest, held_out_mse: whole }, at) => {
    if (!whole) return null;
    const [split, height] = [Math.max(rest, 0), whole].map((mse) => Math.min(share(mse), tallest));
    return [
      bar(at, 0, split, "rest"),
      bar(at, split, height, "variance"),
      share(whole) > tallest && text(at, height, "↑"),
    ];
  };
  return plot({
    label: "Training and held-out error of each feature map; the table below has the figures",
    x: {
      title: "Degree",
      domain: [-0.6, candidates.length - 0.4],
      ticks: () => places,
      format: (at) => String(candidates[at].feature_map.degree ?? "auto"),
    },
    y: {
      title: "Squared error, against that of always guessing the average",
      domain: [0, top],
      format: (value) => percent(value, top < 0.06 ? 1 : 0),
    },
    height: 260,
    draw: ({ line, dots, ...marks }) => [
      candidates.map((each, at) => bars(marks, each, at)),
      line(polynomials, trained, "train"),
      dots(places, trained, "train", 4.5),
    ],
  });
}
