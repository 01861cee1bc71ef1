// One version against another, on sales whose prices are known.

import { activity } from "../activity.js";
import { uploadForJson } from "../api.js";
import { h, show } from "../dom.js";
import { counted, decimal, money, percent, signedMoney } from "../format.js";
import { card, dropZone, field, leftOut, notices, select, table } from "../widgets.js";

const SIGNED = { signDisplay: "exceptZero" };
const points = (share) => `${decimal(100 * share, 1, SIGNED)} pts`;
// Name, label, format, format of a difference, and the sign of a change for the better.
const MEASURES = [
  ["mdape", "Typical error", percent, points, -1],
  ["ppe10", "Within 10% of the price", percent, points, 1],
  ["mae", "Average miss", money, signedMoney, -1],
  ["rmse", "Root mean squared error", money, signedMoney, -1],
  ["r2", "R²", decimal, (value) => decimal(value, 3, SIGNED), 1],
  ["coverage", "Inside the 90% range", percent, points, 0],
];

export function evaluationCard({ model, versions, live }) {
  const choices = versions.toReversed().map((number) => [number, `Version ${number}`]);
  const newest = versions.at(-1);
  const version = field("Evaluate", select(choices, newest));
  const against = field(
    "Against",
    select([["", "Nothing"], ...choices], live !== newest && live ? live : versions.at(-2)),
  );
  const [status, outcome] = [activity(), h(".stack")];
  let [file, evaluation] = [null, null];

  function display(found = evaluation) {
    evaluation = found;
    show(outcome, found && results(found));
  }

  function evaluate(chosen = file) {
    if (!(file = chosen)) return;
    const options = { model, version: version.control.value, against: against.control.value || null };
    display(null);
    status.run("Pricing the sales", () => uploadForJson("evaluate", file, options), { done: display });
  }

  const choice = h(".fields.wide", { onchange: () => evaluate() }, version, against);
  const zone = dropZone("Drop recent sales, with their prices, here", evaluate);
  return Object.assign(card("Test on new sales", choice, zone, status, outcome), { display });
}

function results({ version, metrics, against, ratio_study: study, warnings, excluded }) {
  const column = (number, figures) => [`Version ${number}`, ([name, , format]) => format(figures[name]), "number"];
  const columns = [[`On ${counted(metrics.n, "sale")}`, ([, label]) => label], column(version, metrics)];
  if (against)
    columns.push(column(against.version, against.metrics), [
      "Difference, and its 95% interval",
      (measure) => difference(measure, against),
      "number",
    ]);
  const moved =
    against &&
    `Half of the estimates differ between the two by more than ${percent(against.moved.median)}, and a tenth by more than ${percent(against.moved.p90)}.`;
  return [
    notices([...warnings, ...leftOut(excluded)]),
    table(columns, MEASURES),
    moved && h("p", {}, moved),
    h(
      "p",
      {},
      `Ratio study of version ${version}: median ratio ${decimal(study.median_ratio)}, COD ${decimal(study.cod, 1)}, `,
      `PRD ${decimal(study.prd)}, PRB ${decimal(study.prb)}. ${study.verdict.summary}`,
    ),
  ];
}

function difference([name, , , format, direction], against) {
  const { value, low, high } = against.difference[name] ?? {};
  if (value == null) return "–";
  if (low == null) return format(value);
  const word = direction && low * high > 0 && (value * direction > 0 ? "better" : "worse");
  return [
    h("span", { class: word || null }, format(value), word ? `, ${word}` : ""),
    " ",
    h("small", {}, `(${format(low)} to ${format(high)})`),
  ];
}
