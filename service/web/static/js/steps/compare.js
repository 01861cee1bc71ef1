// Step 4: error against complexity, for the sales chosen in the first step.

import { activity } from "../activity.js";
import { runJob } from "../api.js";
import { legend, plot } from "../charts/plot.js";
import { h, show } from "../dom.js";
import { count, mapName, money, percent } from "../format.js";
import { onChange, state } from "../state.js";
import { checkbox, empty, field, form, select, table } from "../widgets.js";
import { degreesCard } from "./degrees.js";

const DEGREES = [2, 3, 4, 6, 8, 10];
const VERDICTS = { too_close: "Too close to call", too_simple: "Too simple", too_complex: "Too complex" };
// Bars stop at this many times the lowest held-out error: a wild fit would flatten all the others.
const TALLEST = 3;

export function compareStep() {
  const element = h(".stack");
  let [shownTable, degrees, candidates] = [undefined, null, null];

  // Only when it is on the screen, since drawing it sends the file.
  function refresh() {
    if (location.hash !== "#compare" || shownTable === state.table) return;
    shownTable = state.table;
    const ready = shownTable?.options.target && shownTable.inspection;
    [degrees, candidates] = ready ? [degreesCard(shownTable), candidatesCard(shownTable)] : [];
    const why = "Choose a file and the column to estimate. Comparing stores nothing.";
    show(element, ready ? [degrees, candidates] : empty("No sales to compare on", why, "Choose your sales"));
    degrees?.load();
  }

  addEventListener("hashchange", refresh);
  onChange("table", refresh);
  onChange("currency", () => {
    degrees?.load();
    candidates?.display();
  });
  refresh();
  return element;
}

function candidatesCard({ file, options, inspection }) {
  const highest = field("Polynomials up to degree", select(DEGREES, 6));
  const splits = [["random", "Random sales"], ...(inspection.sale_date ? [["time", "Later sales"]] : [])];
  const split = field("Test on", select(splits));
  const withAuto = checkbox("Include the automatic map, which takes longer", true);
  const [status, outcome, submit] = [activity(), h(".stack"), h("button.primary", {}, "Compare")];
  let comparison = null;

  function display(found = comparison) {
    comparison = found;
    show(outcome, found && results(found));
  }

  function start() {
    const candidates = Array.from({ length: highest.control.value }, (_, index) => ({
      kind: "polynomial",
      degree: index + 1,
    }));
    if (withAuto.control.checked) candidates.push({ kind: "auto" });
    const work = (progress) =>
      runJob("compare", file, { ...options, candidates, split: split.control.value }, progress);
    display(null);
    status.run("Sending the file", work, { done: display, disable: submit });
  }

  const header = h("header", {}, h("h2", {}, "With every column"), h("small", {}, file.name));
  const parts = [header, h(".fields.wide", {}, highest, split), withAuto, h(".actions", {}, submit), status, outcome];
  return Object.assign(form(start, ".card", parts), { display });
}

function results({ candidates, reason, baseline_mse: baseline, more_sales: moreSales }) {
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
    baseline > 0 && chart(candidates, baseline),
    legend(["rest", "Held out: bias² and noise"], ["variance", "Held out: variance"], ["train", "Training"]),
    h(
      "small",
      {},
      "Squared error by degree, against that of always guessing the average. A pale bar with an arrow is shrunk to fit. ",
      "Variance is the error that comes from which sales happened to be fitted. The table gives root mean squared errors.",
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
    const height = Math.min(share(whole), tallest);
    const split = (height * Math.max(rest, 0)) / whole;
    const [faded, mark] = share(whole) > tallest ? [" shrunk", text(at, height, "↑")] : ["", null];
    return [bar(at, 0, split, `rest${faded}`), bar(at, split, height, `variance${faded}`), mark];
  };
  return plot({
    label: "Training and held-out error of each feature map; the table below has the figures",
    x: {
      domain: [-0.6, candidates.length - 0.4],
      ticks: places,
      format: (at) => String(candidates[at].feature_map.degree ?? "auto"),
    },
    y: { domain: [0, top], format: (value) => percent(value, top < 0.06 ? 1 : 0) },
    height: 260,
    draw: ({ line, dots, ...marks }) => [
      candidates.map((each, at) => bars(marks, each, at)),
      line(polynomials, trained, "train"),
      dots(places, trained, "train", 4.5),
    ],
  });
}
