// One version against another, on sales whose prices are known.

import { activity } from "../activity.js";
import { uploadForJson } from "../api.js";
import { dateAxis, numberAxis } from "../charts/axes.js";
import { plot } from "../charts/plot.js";
import { h, show } from "../dom.js";
import { fileReading } from "../file-reading.js";
import { counted, dayNumber, decimal, moneyIn, percent, SIGNED } from "../format.js";
import { currencyOf } from "../state.js";
import { card, dropZone, field, fold, notices, options, setAside, table } from "../widgets.js";
import { spoken } from "../wording.js";

const points = (share) => `${decimal(100 * share, 1, SIGNED)} pts`;
// Name, label, format, format of a difference, and the sign of a change for the better.
const measures = (money) => [
  ["mdape", "Typical error", percent, points, -1],
  ["ppe10", "Within 10% of the price", percent, points, 1],
  ["mae", "Average miss", money, money.signed, -1],
  ["rmse", "Root mean squared error", money, money.signed, -1],
  ["r2", "R²", decimal, (value) => decimal(value, 3, SIGNED), 1],
  ["coverage", "Inside the 90% range", percent, points, 0],
];

export function evaluationCard() {
  const [version, against] = [field("Evaluate", h("select")), field("Against", h("select"))];
  const [status, reading, outcome] = [activity(), fileReading(evaluate), h(".stack")];
  let [current, file, evaluation] = [null, null, null];

  function update(latest) {
    const { model, versions, live } = latest;
    const isOther = model !== current?.model || String(versions) !== String(current.versions);
    current = latest;
    if (isOther) {
      const [choices, newest] = [versions.toReversed().map((number) => [number, `Version ${number}`]), versions.at(-1)];
      show(version.control, options(choices, newest));
      show(against.control, options([["", "Nothing"], ...choices], live !== newest && live ? live : versions.at(-2)));
      evaluate();
    }
    display(evaluation);
  }

  function display(found) {
    evaluation = found;
    show(outcome, found && results(found));
  }

  function open(chosen) {
    file = chosen;
    reading.reset();
    evaluate();
  }

  function evaluate() {
    if (!file) return;
    const versions = { version: version.control.value, against: against.control.value || null };
    const asked = { model: current.model, ...versions, ...reading.options() };
    const work = async () => {
      // Sales with no date are refused by month, and can still be scored as a whole.
      const byMonth = { ...asked, period: "month" };
      const found = current.form?.sale_date && (await uploadForJson("evaluate", file, byMonth).catch(() => null));
      return found || uploadForJson("evaluate", file, asked);
    };
    display(null);
    status.run("Pricing the sales", work, { done, failed: reading.offerHelp });
  }

  function done(found) {
    reading.showRead(found.read);
    display(found);
  }

  const choice = h(".fields.wide", { onchange: evaluate }, version, against);
  const zone = dropZone("Drop recent sales, with their prices, here", open);
  return Object.assign(card("Test on new sales, and look for drift", choice, zone, status, reading, outcome), {
    update,
  });
}

function results({ model, version, metrics, against, ratio_study: study, groups, warnings, excluded }) {
  const column = (number, figures) => [`Version ${number}`, ([name, , format]) => format(figures[name]), "number"];
  const columns = [
    [`On ${counted(metrics.n, "sale")}`, ([, label]) => label],
    column(version, metrics),
    against && column(against.version, against.metrics),
    against && ["Difference, and its 95% interval", (measure) => difference(measure, against), "number message"],
  ];
  const moved =
    against &&
    `Half of the estimates differ between the two by more than ${percent(against.moved.median)}, and a tenth by more than ${percent(against.moved.p90)}.`;
  const { trimmed } = study;
  const ofRows = warnings.filter(({ field, count }) => field && count);
  const line = ({ count, message }) => h("li", {}, `${counted(count, "sale")}: ${spoken(message)}`);
  return [
    !warnings.some(({ code }) => code === "drifted") && h("p.notice.good", {}, "No drift shows in these sales."),
    notices([...warnings.filter((each) => !ofRows.includes(each)), ...setAside(excluded)]),
    ofRows.length > 0 && fold("Warnings about single sales", h("ul", {}, ofRows.map(line))),
    table(columns, measures(moneyIn(currencyOf(model)))),
    moved && h("p", {}, moved),
    drift(groups ?? [], version),
    h(
      "p",
      {},
      `Ratio study of version ${version}, on the ${counted(trimmed.n, "sale")} left after trimming: `,
      `median ratio ${decimal(trimmed.median_ratio)}, COD ${decimal(trimmed.cod, 1)}, PRD ${decimal(trimmed.prd)}, `,
      `PRB ${decimal(trimmed.prb)}, VEI ${decimal(trimmed.vei, 1)}, MKI ${decimal(trimmed.mki)}. ${study.verdict.summary}`,
    ),
  ];
}

function drift(groups, version) {
  const months = groups.filter(({ value }) => value != null);
  if (months.length < 2) return null;
  const [days, ratios] = [
    months.map(({ value }) => dayNumber(value)),
    months.map((each) => each.ratio_study.median_ratio),
  ];
  const [lows, highs] = ["low", "high"].map((end) =>
    months.map((each) => each.ratio_study.intervals.median_ratio[end]),
  );
  return plot({
    label: "The median of estimate over price, month by month",
    x: dateAxis(null, days),
    y: numberAxis(`Version ${version}'s estimate ÷ price: each month's median, with its 95% interval`, [
      0.95,
      1.05,
      ...ratios,
      ...lows,
      ...highs,
    ]),
    height: 190,
    draw: ({ band, level, line, dots }) => [
      band(days, lows, highs),
      level(1),
      line(days, ratios),
      dots(days, ratios, "mark", 3.5),
    ],
  });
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
