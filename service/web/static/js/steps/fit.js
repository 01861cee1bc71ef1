// Step 1: a file, what we make of its columns, and a fit.

import { activity } from "../activity.js";
import { send, uploadForJson } from "../api.js";
import { h, show } from "../dom.js";
import { counted } from "../format.js";
import { change } from "../state.js";
import { button, dropZone, field, leftOut, notices, select } from "../widgets.js";
import { columnList } from "./columns.js";
import { fitForm } from "./fit-form.js";

// A first guess at the target, which the user sees and may change. The earlier pattern wins.
const PRICE_NAMES = [
  /^(sale|sold|resale|close)?.?price$/i,
  /price|preis|prix|precio|prezzo|prijs/i,
  /value|valeur|wert/i,
];
const AUTOMATIC = ["", "Work it out"];

export function fitStep() {
  let [file, demo] = [null, null];
  const status = activity();
  const columns = columnList(inspect);
  const target = field("Column to estimate", select([], null, { onchange: () => inspect(target) }));
  const reading = {
    date_order: field("Dates like 01/02/2024", select([AUTOMATIC, ["dmy", "Day first"], ["mdy", "Month first"]])),
    decimal_mark: field("Decimal mark", select([AUTOMATIC, [".", "Point: 1,234.5"], [",", "Comma: 1.234,5"]])),
    sheet: field("Sheet of a workbook", h("input", { placeholder: "Work it out" })),
  };
  const howToRead = h(
    "details",
    { hidden: true, onchange: () => (columns.names().length ? inspect() : open(file)) },
    h("summary", {}, "How to read the file"),
    h(".fields.wide", {}, Object.values(reading)),
  );
  const [summary, remarks, outcome] = [h("small"), h(".stack"), h("")];
  const details = h(
    ".split.main-first",
    { hidden: true },
    h(".card", {}, h("header", {}, h("h2", {}, "Columns"), summary), remarks, columns),
    fitForm(target, outcome),
  );
  const zone = dropZone("Drop your sales here", open, button("Use the demo", takeDemo));

  function takeDemo() {
    const done = (sales) => zone.take((demo = new File([sales], "demo-sales.csv")));
    status.run("Fetching the demo", async () => (await send("page/demo.csv")).blob(), { done });
  }

  function options() {
    const name = target.control.value || null;
    const given = Object.entries(reading).map(([option, { control }]) => [option, control.value || null]);
    return { target: name, ...columns.options(name), ...Object.fromEntries(given) };
  }

  function open(chosen) {
    if (chosen !== file) for (const { control } of Object.values(reading)) control.value = "";
    file = chosen;
    columns.clear();
    show(target.control);
    show(outcome);
    [details.hidden, howToRead.hidden] = [true, false];
    change("table", { table: null });
    status.run("Reading the file", () => uploadForJson("inspect", file, options()), {
      done: offerTargets,
      failed: offerHelp,
    });
  }

  function offerTargets(inspection) {
    columns.update(inspection);
    const numbers = inspection.features.filter(({ type }) => type === "number").map(({ name }) => name);
    const guess = PRICE_NAMES.map((pattern) => numbers.find((name) => pattern.test(name))).find(Boolean);
    show(target.control, [...select([["", "Choose…"], ...columns.names()]).options]);
    target.control.value = guess ?? "";
    if (guess) inspect(target);
    else showInspection(inspection);
  }

  function offerHelp({ message }) {
    if (Object.keys(reading).some((option) => message.includes(option))) howToRead.open = true;
    return false;
  }

  function inspect(changed) {
    publish(null);
    const failed = (problem) => {
      details.hidden = false;
      changed?.complain(problem.message);
      offerHelp(problem);
      return Boolean(changed);
    };
    const label = details.hidden ? "Reading the file" : null;
    status.run(label, () => uploadForJson("inspect", file, options()), { done: showInspection, failed });
  }

  function showInspection(inspection) {
    columns.update(inspection, target.control.value);
    target.complain("");
    const { n_rows: rows, features, ignored } = inspection;
    show(summary, `${counted(rows, "sale")} · ${counted(features.length, "column")} used · ${ignored.length} left out`);
    show(remarks, notices([...inspection.warnings, ...leftOut(inspection.excluded)]));
    details.hidden = false;
    publish(inspection);
  }

  // Also before the inspection is back, so that a fit always sends the choices that are on the screen.
  function publish(inspection) {
    change("table", { table: { file, options: options(), inspection, currency: file === demo && "USD" } });
  }

  return h(".stack", {}, outcome, h(".card", {}, zone, status, howToRead), details);
}
