// The estimate as one field of the house varies.

import { activity } from "../activity.js";
import { sendJson } from "../api.js";
import { extent, legend, plot } from "../charts/plot.js";
import { h, show } from "../dom.js";
import { date, dayNumber, month, plain, shortMoney } from "../format.js";
import { field, select } from "../widgets.js";

export function featureAxis(values, isDate) {
  const domain = extent(values, 0.03);
  const byDay = (day) => date(day, { day: "numeric", month: "short" });
  return { domain, format: isDate ? (domain[1] - domain[0] > 300 ? month : byDay) : plain };
}

export function curveCard({ spans, card }) {
  const ranked = Object.keys(card?.importance ?? {}).filter((name) => Object.hasOwn(spans, name));
  const names = [...new Set([...ranked, ...Object.keys(spans)])];
  const first = ranked.find((name) => spans[name].length > 15) ?? names[0];
  const varied = field("Vary", select(names, first, { onchange: () => update(...latest) }));
  const [status, picture] = [activity(), h(".stack")];
  let latest;

  function update(request, reply) {
    latest = [request, reply];
    if (!names.length) return;
    const [name, [row]] = [varied.control.value, request.rows];
    const columns = Object.entries(row).map(([key, value]) => [key, spans[name].map(() => value)]);
    const { model, version, level } = request;
    const body = {
      model,
      version,
      level,
      partial: true,
      columns: Object.fromEntries([...columns, [name, spans[name]]]),
    };
    const own = Object.hasOwn(row, name) ? row[name] : reply.as_of;
    const done = ({ predictions }) => draw(name, predictions, own, reply);
    status.run(null, () => sendJson("predict", body), { done });
  }

  function draw(name, { value, low, high }, own, reply) {
    const isDate = typeof spans[name][0] === "string";
    const xs = isDate ? spans[name].map(dayNumber) : spans[name];
    const here = isDate ? dayNumber(own) : own;
    const [marked, estimate] = [Number.isFinite(here) ? [here] : [], [reply.predictions[0].value]];
    const chart = plot({
      label: `The estimate as ${name} varies, from ${shortMoney(value[0])} to ${shortMoney(value.at(-1))}`,
      x: featureAxis([...xs, ...marked], isDate),
      y: { domain: extent([...value, ...low, ...high, ...estimate]), format: shortMoney },
      height: 210,
      draw: ({ band, line, dots }) => [band(xs, low, high), line(xs, value), dots(marked, estimate, "train", 5.5)],
    });
    show(picture, chart, legend(["mark", "Estimate"], ["band", "Range"], ["train", "This house"]));
  }

  const element = h(
    ".card",
    { hidden: !names.length },
    h("header", {}, h("h2", {}, "What if"), varied),
    status,
    picture,
  );
  return Object.assign(element, { update });
}
