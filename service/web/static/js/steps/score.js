// Step 3: a file of houses in, and the same file with estimates out.

import { activity } from "../activity.js";
import { upload } from "../api.js";
import { h, show } from "../dom.js";
import { fileReading } from "../file-reading.js";
import { count, listed, moneyIn } from "../format.js";
import { currencyOf, onChange, refreshQuietly, state } from "../state.js";
import { button, checkbox, dropZone, figures, noModel, saveCsv, table } from "../widgets.js";
import { LABELS, spoken } from "../wording.js";
import { APPENDED, summarise } from "./scored-file.js";

const OWN_COLUMNS_SHOWN = 3;

export function scoreStep() {
  const [status, reading, needs] = [activity(), fileReading(score), h("small")];
  const allowMissing = checkbox(LABELS.allow_missing, false);
  const entry = h(".card", {}, dropZone("Drop the houses to price here", open), status, allowMissing, reading, needs);
  const [top, outcome] = [h(""), h("")];
  let [file, scored] = [null, null];

  function open(chosen) {
    file = chosen;
    reading.reset();
    [allowMissing.hidden, allowMissing.control.checked] = [true, false];
    score();
  }

  // It names no version, so the live one answers.
  function score() {
    const { model } = state.current;
    const options = { model, like_input: true, allow_missing: allowMissing.control.checked, ...reading.options() };
    const work = async () => {
      const { blob, headers } = await upload("predict", file, options, { Accept: "text/csv" });
      const [version, read] = ["X-Model-Version", "X-Read"].map((name) => JSON.parse(headers.get(name)));
      await refreshQuietly();
      return { file, blob, model, version, read, ...(await summarise(blob)) };
    };
    display(null);
    status.run("Pricing every row", work, { done, failed });
  }

  function done(result) {
    if (result.read) reading.showRead(result.read);
    display(result);
    outcome.scrollIntoView({ block: "nearest" });
  }

  function failed(problem) {
    const lacksColumn = problem.errors.some(({ code }) => code === "missing_field");
    if (lacksColumn && state.current.form?.works_out_unknowns) allowMissing.hidden = false;
    reading.offerHelp(problem);
  }

  // Estimates stay, under the name of the version that made them, whatever is live by now.
  function display(result) {
    scored = result;
    show(outcome, scored && scoredCard(scored, score));
  }

  allowMissing.hidden = true;
  allowMissing.addEventListener("change", score);
  onChange("models currency", () => display(scored));
  onChange("models", () => {
    const { form } = state.current ?? {};
    show(top, form ? entry : noModel(state.current, "Fit one, and then price thousands of houses at once here."));
    const columns = form && `Version ${form.version} of ${form.model} reads the columns ${listed(form.ranked, 12)}.`;
    show(needs, columns, " Any others are kept as they are.");
  });
  return h(".stack", {}, top, outcome);
}

function scoredCard({ file, blob, model, version, header, counts, examples }, scoreAgain) {
  const money = moneyIn(currencyOf(model));
  const amount = (text) => money(text === "" ? null : Number(text.replace(",", ".")));
  const own = header.slice(0, -APPENDED).slice(0, OWN_COLUMNS_SHOWN);
  const note = ([warnings, error]) =>
    (warnings || error) && h(error ? "span.problem" : "small", {}, spoken(error || warnings));
  const columns = [
    ["Row", ({ index }) => count(index)],
    ...["Estimate", "Low", "High"].map((name, at) => [name, ({ cells }) => amount(cells.at(at - APPENDED)), "number"]),
    ...own.map((name, at) => [name, ({ cells }) => cells[at]]),
    ["Notes", ({ cells }) => note(cells.slice(-2)) || null, "message"],
  ];
  const live = state.current?.form;
  const isOutdated = live && (live.model !== model || live.version !== version);
  const again =
    isOutdated && button(`Score it again with version ${live.version} of ${live.model}`, scoreAgain, ".link");
  const title = h("h2", {}, "Your estimates ", h("small", {}, `${file.name}, by version ${version} of ${model}`));
  const download = button("Download CSV", () => saveCsv(blob, file, "estimates"), ".primary");
  return h(
    ".card",
    {},
    h("header", {}, title, download),
    again && h("p.notice", {}, "These are from before the model in use changed. ", again),
    figures(
      [count(counts.clean + counts.warned), "rows priced"],
      [count(counts.warned), "with a warning"],
      [count(counts.refused), "not priced"],
    ),
    table(columns, examples, ".rows"),
    h("small", {}, "A few of the rows, counted from 0, with any that need a look first."),
  );
}
