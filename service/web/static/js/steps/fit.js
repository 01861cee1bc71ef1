// Step 1: a file, what we make of its columns and rows, and a fit.

import { activity } from "../activity.js";
import { send, upload, uploadForJson } from "../api.js";
import { h, show } from "../dom.js";
import { fileReading } from "../file-reading.js";
import { counted } from "../format.js";
import { change } from "../state.js";
import { button, checkbox, dropZone, field, notices, options, saveCsv, setAside } from "../widgets.js";
import { LABELS } from "../wording.js";
import { columnList } from "./columns.js";
import { fitForm } from "./fit-form.js";
import { guessTarget } from "./target-guess.js";

export function fitStep() {
  let [file, demo] = [null, null];
  const [status, saving, columns] = [activity(), activity(), columnList(inspect)];
  const reading = fileReading(readColumns, ["encoding", "header", "date_order", "decimal_mark"]);
  const target = field(LABELS.target, h("select", { onchange: () => inspect(target) }));
  const keepAll = checkbox(LABELS.keep_all, false);
  const model = fitForm(target, () => inspect());
  const [summary, remarks] = [h("small"), h(".stack")];
  const header = h("header", {}, h("h2", {}, "Rows and columns"), summary);
  const details = h(".split", { hidden: true }, model, h(".card", {}, header, remarks, saving, keepAll, columns));
  const zone = dropZone("Drop your sales here", open, button("Use the demo", takeDemo));

  function takeDemo() {
    const done = ({ blob }) => zone.take((demo = new File([blob], "demo.csv")));
    status.run("Fetching the demo", () => send("page/demo.csv"), { done });
  }

  function tableOptions() {
    const name = target.control.value || null;
    return { target: name, ...columns.options(name), ...reading.options(), keep_all: keepAll.control.checked || null };
  }

  const inspected = () => ({ ...tableOptions(), feature_map: model.mapKind() });

  function open(chosen) {
    file = chosen;
    keepAll.control.checked = false;
    show(target.control);
    reading.reset();
    model.open(file, file === demo ? "USD" : null);
    readColumns();
  }

  // Another sheet, header or encoding is another table.
  function readColumns() {
    columns.clear();
    details.hidden = true;
    change("table", { table: null });
    status.run("Reading the file", () => uploadForJson("inspect", file, reading.options()), {
      done: offerTargets,
      failed: reading.offerHelp,
    });
  }

  function offerTargets(inspection) {
    reading.showRead(inspection.read);
    columns.update(inspection);
    const numbers = inspection.features.filter(({ type }) => type === "number").map(({ name }) => name);
    const earlier = target.control.value;
    const guess = columns.names().includes(earlier) ? earlier : guessTarget(numbers);
    show(target.control, options([["", "Choose…"], ...columns.names()], guess));
    if (guess) inspect(target);
    else showInspection(inspection);
  }

  function inspect(changed) {
    publish(null);
    const failed = (problem) => {
      details.hidden = false;
      [summary, remarks].forEach((part) => show(part));
      if (problem.status !== 422 || !changed) return false;
      changed.complain(problem.message);
      reading.offerHelp(problem);
      return true;
    };
    const label = details.hidden ? "Reading the file" : null;
    status.run(label, () => uploadForJson("inspect", file, inspected()), { done: showInspection, failed });
  }

  function showInspection(inspection) {
    const { n_rows: rows, features, ignored, warnings, excluded, read } = inspection;
    reading.showRead(read);
    columns.update(inspection, target.control.value);
    target.complain("");
    show(summary, `${counted(rows, "sale")} · ${counted(features.length, "column")} used · ${ignored.length} left out`);
    const download = excluded.length > 0 && h(".actions", {}, button("Download the rows, with reasons", saveRows));
    show(remarks, notices([...warnings, ...setAside(excluded)]), download);
    details.hidden = false;
    publish(inspection);
  }

  function saveRows() {
    saving.run(
      "Marking the rows",
      () => upload("inspect", file, { ...inspected(), like_input: true }, { Accept: "text/csv" }),
      {
        done: ({ blob }) => saveCsv(blob, file, "set-aside"),
      },
    );
  }

  // Also before the inspection is back, so that a fit always sends the choices that are on the screen.
  function publish(inspection) {
    change("table", { table: { file, options: tableOptions(), inspection } });
  }

  keepAll.addEventListener("change", () => inspect());
  return h(".stack", {}, model.outcome, h(".card", {}, zone, status, reading), details);
}
