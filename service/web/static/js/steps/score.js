// Step 3: a file of houses in, and the same file with estimates out.

import { activity } from "../activity.js";
import { upload } from "../api.js";
import { h, show } from "../dom.js";
import { count, money } from "../format.js";
import { onChange, state } from "../state.js";
import { button, dropZone, empty, figures, saveAs, table } from "../widgets.js";

const BYTES_READ = 20_000_000;
const ROWS_SHOWN = 8;
const OWN_COLUMNS_SHOWN = 4;
// The service appends estimate, low, high, warnings and error.
const APPENDED = 5;

export function scoreStep() {
  const [element, status, needs] = [h(""), activity(), h("small")];
  const outcome = h(".stack");
  const view = h(
    ".stack",
    {},
    h(".card", {}, dropZone("Drop the houses to price here", score), status, needs),
    outcome,
  );
  let shown = null;

  function score(file) {
    const { model, version } = state.current;
    const work = async () => {
      const scored = await (await upload("predict", file, { model, version }, { Accept: "text/csv" })).blob();
      return { file, scored, ...summarise(await scored.slice(0, BYTES_READ).text()) };
    };
    display(null);
    status.run("Pricing every row", work, { done: display });
  }

  function display(result) {
    shown = result;
    show(outcome, result && scoredCard(result));
  }

  onChange("currency", () => display(shown));
  onChange("model", () => {
    status.forget();
    display(null);
    show(
      needs,
      `It needs the columns ${(state.current?.schema.required ?? []).join(", ")}. Any others are kept as they are.`,
    );
    show(
      element,
      state.current ? view : empty("No model yet", "Fit one, and then price thousands of houses at once here."),
    );
  });
  return element;
}

/** The whole lines of a CSV file, as lists of cells. */
function* csvRows(text) {
  let row = [];
  for (const [, quoted, bare, end] of text.matchAll(/(?:"([^"]*(?:""[^"]*)*)"|([^",\r\n]*))(,|\r?\n)/gy)) {
    row.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === ",") continue;
    yield row;
    row = [];
  }
}

function summarise(text) {
  const rows = csvRows(text);
  const header = rows.next().value ?? [];
  const kinds = { refused: [], warned: [], clean: [] };
  const counts = { refused: 0, warned: 0, clean: 0 };
  let index = 0;
  for (const cells of rows) {
    const kind = cells.at(-1) ? "refused" : cells.at(-2) ? "warned" : "clean";
    if (counts[kind]++ < ROWS_SHOWN) kinds[kind].push({ index, cells });
    index++;
  }
  return { header, counts, examples: Object.values(kinds).flat().slice(0, ROWS_SHOWN) };
}

function scoredCard({ file, scored, header, counts, examples }) {
  const download = () => saveAs(scored, `${file.name.replace(/\.[^.]*$/, "")}-estimates.csv`);
  const amount =
    (at) =>
    ({ cells }) =>
      money(cells.at(at) === "" ? null : Number(cells.at(at)));
  const own = header.slice(0, -APPENDED).slice(0, OWN_COLUMNS_SHOWN);
  const columns = [
    ["Row", ({ index }) => count(index)],
    ...["Estimate", "Low", "High"].map((name, at) => [name, amount(at - APPENDED), "number"]),
    ...own.map((name, at) => [name, ({ cells }) => cells[at]]),
    ["Notes", ({ cells }) => h(cells.at(-1) ? "span.problem" : "small", {}, cells.at(-1) || cells.at(-2)), "message"],
  ];
  const partly =
    scored.size > BYTES_READ ? " The counts are of the file's first part; the download has every row." : "";
  return h(
    ".card",
    {},
    h("header", {}, h("h2", {}, "Your estimates"), button("Download CSV", download, ".primary")),
    figures(
      [count(counts.clean + counts.warned), "rows priced"],
      [count(counts.warned), "with a warning"],
      [count(counts.refused), "not priced"],
    ),
    table(columns, examples, ".rows"),
    h("small", {}, `A few of the rows, counted from 0, with any that need a look first.${partly}`),
  );
}
