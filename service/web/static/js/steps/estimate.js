// One prediction, shown. Each part takes {described, row, reply, prediction, money}.

import { dateAxis, numberAxis } from "../charts/axes.js";
import { legend, plot } from "../charts/plot.js";
import { waterfall } from "../charts/waterfall.js";
import { h } from "../dom.js";
import { counted, dayNumber, featureValue, isoDate, listed, percent } from "../format.js";
import { button, card } from "../widgets.js";
import { spoken } from "../wording.js";

export function estimate({ described, reply, prediction: { value, low, high }, money }) {
  const about = `Estimated ${described.target}${reply.as_of ? `, ${isoDate(reply.as_of)}` : ""}`;
  const place = `${Math.max(0, Math.min(99, (100 * (value - low)) / (high - low) || 0))}%`;
  const source = h("small.source", {}, `By version ${reply.version} of ${reply.model}`);
  return h(
    ".headline",
    {},
    h("", {}, h("small", {}, about), h("p.estimate", {}, money(value)), source),
    low != null &&
      h(
        ".range",
        {},
        h("small", {}, `${percent(reply.level, 0)} of such houses sell within`),
        h(".track", {}, h("i", { "--from": place })),
        h("span", {}, money(low)),
        h("span", {}, money(high)),
      ),
  );
}

/** Every warning, in one notice. `focusOn(name)` goes to a feature's field. */
export function cautions({ described, row, prediction: { warnings = [] } }, focusOn) {
  const isOfUnknown = ({ code, field }) => code === "unknown_features" || (field && !Object.hasOwn(row, field));
  const unknown =
    warnings.find(({ code }) => code === "unknown_features")?.fields ??
    described.ranked.filter((name) => name !== described.sale_date && !Object.hasOwn(row, name));
  const lines = warnings.filter((each) => !isOfUnknown(each)).map(({ message }) => h("p", {}, spoken(message)));
  if (unknown.length) {
    const [best] = unknown;
    const link = button(
      described.coordinates?.includes(best) ? described.coordinates.join(" and ") : best,
      () => focusOn(best),
      ".link",
    );
    const count = `${counted(unknown.length, "fact")} ${unknown.length === 1 ? "is" : "are"} unknown`;
    const advice = described.works_out_unknowns
      ? [". Giving ", link, " would narrow the range most."]
      : [
          ", and this model takes each for average, so it may be far off. Give ",
          link,
          " first, or fit it again with the automatic map.",
        ];
    lines.push(h("p", {}, count, advice));
  }
  return lines.length > 0 && h(".notice", {}, lines);
}

export function reasonsCard({ described, row, prediction, money }) {
  const types = new Map(described.features.map(({ name, type }) => [name, type]));
  const fact = (name, reason) => {
    const value = row[name] === null ? "none" : featureValue(row[name], types.get(name));
    return name === reason.name ? value : `${name} ${value}`;
  };
  const describe = (reason) => {
    const given = reason.features.filter((name) => Object.hasOwn(row, name));
    return listed(given.map((name) => fact(name, reason)));
  };
  return card("Why", waterfall(prediction, describe, money));
}

export function historyCard({ described, prediction: { history }, money }) {
  if (!(history?.length > 1)) return null;
  const [dates, values, lows, highs] = ["date", "value", "low", "high"].map((key) => history.map((each) => each[key]));
  const days = dates.map(dayNumber);
  const chart = plot({
    label: `This house's value over time, from ${money(values[0])} to ${money(values.at(-1))}`,
    x: dateAxis(null, days),
    y: numberAxis(described.target, [...values, ...lows, ...highs], money.short),
    height: 190,
    draw: ({ band, line }) => [band(days, lows, highs), line(days, values)],
  });
  return card("Its value over time", chart, legend(["mark", "The house as it is now"], ["band", "Range"]));
}
