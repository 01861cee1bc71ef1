// The estimate as one number of the house varies.

import { activity } from "../activity.js";
import { sendJson } from "../api.js";
import { numberAxis } from "../charts/axes.js";
import { legend, plot } from "../charts/plot.js";
import { h, show } from "../dom.js";
import { plain } from "../format.js";
import { field, select } from "../widgets.js";
import { asSent } from "./house-form.js";

const STEPS_TO_THE_HOUSE = 8;

export function curveCard({ features, ranked, target }) {
  const numbers = ranked
    .map((wanted) => features.find(({ name }) => name === wanted))
    .filter(({ type, usual }) => type === "number" && usual);
  const names = numbers.map(({ name }) => name);
  const varied = field("Vary", select(names, names[0], { onchange: () => update(latest, (chosen = true)) }));
  const [status, picture] = [activity(), h(".stack")];
  let [latest, chosen] = [null, false];

  function update(priced) {
    const { row, reply } = (latest = priced);
    if (!names.length) return;
    if (!chosen) varied.control.value = names.find((name) => Number.isFinite(row[name])) ?? names[0];
    const { name, usual, zero } = numbers[varied.control.selectedIndex];
    const own = Number.isFinite(row[name]) && !(zero === "apart" && row[name] === 0) ? row[name] : null;
    const xs = own === null ? usual : through(usual, own);
    const { model, version, level } = reply;
    const rows = xs.map((value) => asSent({ ...row, [name]: value }, priced.described));
    const body = { model, version, level, partial: true, rows };
    const done = ({ predictions }) => draw(name, xs, predictions, own, priced);
    status.run(null, () => sendJson("predict", body), { done, failed: () => void show(picture) });
  }

  function draw(name, xs, predictions, own, { row, prediction, money }) {
    const [values, lows, highs] = ["value", "low", "high"].map((key) => predictions.map((each) => each[key]));
    const chart = plot({
      label: `The estimate as ${name} varies, from ${money.short(values[0])} to ${money.short(values.at(-1))}`,
      x: numberAxis(name, xs, plain, 0.03),
      y: numberAxis(target, [...values, ...lows, ...highs, prediction.value], money.short),
      height: 210,
      draw: ({ band, line, dots, level }) => [
        band(xs, lows, highs),
        line(xs, values),
        own === null ? level(prediction.value) : dots([own], [prediction.value], "train", 5.5),
      ],
    });
    const stated = Object.hasOwn(row, name) ? (row[name] ?? "none") : "unknown";
    const house = own === null ? ["dashed", `This house, with ${name} ${stated}`] : ["train", "This house"];
    show(picture, chart, legend(["mark", "Estimate"], ["band", "Range"], house));
  }

  const header = h("header", {}, h("h2", {}, "What if"), varied);
  return Object.assign(h(".card", { hidden: !names.length }, header, status, picture), { update });
}

/** The usual values and the house's own, with steps between them if it lies beyond. */
function through(usual, own) {
  const nearest = Math.max(usual[0], Math.min(own, usual.at(-1)));
  const steps = Array.from(
    { length: STEPS_TO_THE_HOUSE },
    (_, at) => own + ((nearest - own) * at) / STEPS_TO_THE_HOUSE,
  );
  return [...new Set([...usual, ...steps])].sort((first, second) => first - second);
}
