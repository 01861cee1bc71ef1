// From the baseline to the estimate, one feature at a time. It is a table, so it reads aloud too.

import { h } from "../dom.js";
import { counted, money, signedMoney } from "../format.js";
import { extent } from "./plot.js";

const MOST_STEPS = 7;

/** `valueOf(name)` is the text of a feature's value. */
export function waterfall({ baseline, contributions, value }, valueOf) {
  const parts = Object.entries(contributions)
    .map(([name, amount]) => ({ label: [name, " ", h("small", {}, valueOf(name))], amount }))
    .sort((first, second) => Math.abs(second.amount) - Math.abs(first.amount));
  if (parts.length > MOST_STEPS + 1) {
    const rest = parts.splice(MOST_STEPS);
    parts.push({ label: counted(rest.length, "other"), amount: rest.reduce((sum, { amount }) => sum + amount, 0) });
  }
  const totals = parts.reduce((sums, { amount }) => [...sums, sums.at(-1) + amount], [baseline]);
  const [low, high] = extent(totals, 0.02);
  const share = (amount) => `${(100 * amount) / (high - low)}%`;
  const row = (label, from, to, text, kind) => {
    const bar = h("i", { "--from": share(Math.min(from, to) - low), "--size": share(Math.abs(to - from)) });
    const cells = [h("td", {}, label), h("td", { class: kind }, h(".track", {}, bar)), h("td.number", {}, text)];
    return h("tr", { class: kind ? null : "total" }, cells);
  };
  const steps = parts.map(({ label, amount }, index) =>
    row(label, totals[index], totals[index + 1], signedMoney(amount), amount < 0 ? "worse" : "better"),
  );
  const [start, end] = [
    row("Average house", baseline, baseline, money(baseline)),
    row("This house", value, value, money(value)),
  ];
  return h("table.waterfall", {}, h("tbody", {}, start, steps, end));
}
