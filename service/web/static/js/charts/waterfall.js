// From the baseline to the estimate, one group of features at a time. It is a table, so it reads aloud too.

import { h } from "../dom.js";
import { counted, SIGNED } from "../format.js";
import { extent } from "./axes.js";

const MOST_STEPS = 7;

/** `describe(reason)` gives the small print under a reason's name. */
export function waterfall({ baseline, reasons, value }, describe, money) {
  const parts = reasons.map((reason) => ({ ...reason, label: [reason.name, h("small", {}, describe(reason))] }));
  if (parts.length > MOST_STEPS + 1) {
    const rest = parts.splice(MOST_STEPS);
    parts.push({ label: counted(rest.length, "other"), amount: rest.reduce((sum, { amount }) => sum + amount, 0) });
  }
  // The running totals are rounded, to the estimate's last digit, so that the steps add up as they are shown.
  const unit = 10 ** (Math.floor(Math.log10(Math.abs(value) || 1)) - 3);
  const totals = parts
    .reduce((sums, { amount }) => [...sums, sums.at(-1) + amount], [baseline])
    .with(-1, value)
    .map((total) => Math.round(total / unit));
  const [low, high] = extent(totals, 0.02);
  const share = (units) => `${(100 * units) / (high - low)}%`;
  const row = (label, from, to, text, kind) => {
    const bar = h("i", { "--from": share(Math.min(from, to) - low), "--size": share(Math.abs(to - from)) });
    const cells = [h("td", {}, label), h("td", { class: kind }, h(".track", {}, bar)), h("td.number", {}, text)];
    return h("tr", { class: kind ? null : "total" }, cells);
  };
  const steps = parts.map(({ label }, index) => {
    const [from, to] = totals.slice(index);
    return row(label, from, to, money.exact((to - from) * unit, SIGNED), to < from ? "worse" : "better");
  });
  const total = (label, units) => row(label, units, units, money.exact(units * unit));
  const rows = [total("A typical house", totals[0]), steps, total("This house", totals.at(-1))];
  return h("table.waterfall", {}, h("tbody", {}, rows));
}
