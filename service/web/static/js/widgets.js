// The pieces that several steps are made of.

import { h, show } from "./dom.js";

let fieldsMade = 0;

export const card = (title, ...children) => h(".card", {}, h("header", {}, h("h2", {}, title)), children);
export const notices = (warnings = []) => warnings.map(({ message }) => h("p.notice", {}, message));
export const errorNotice = (problem) => h("p.notice.error", { role: "alert" }, problem.message);
export const button = (text, onclick, kind = "") => h(`button${kind}`, { type: "button", onclick }, text);

export function leftOut(excluded) {
  const message = ({ count, reason }) =>
    `${count.toLocaleString()} ${count === 1 ? "row" : "rows"} left out. ${reason}`;
  return excluded.map((rows) => ({ message: message(rows) }));
}

export function empty(title, text, action = "Fit a model") {
  return h(
    ".card.empty",
    {},
    h("h2", {}, title),
    h("p", {}, text),
    action && h("a.button.primary", { href: "#fit" }, action),
  );
}

/** From [value, label] pairs. */
export function figures(...pairs) {
  return h(
    "dl.figures",
    {},
    pairs.map(([value, label]) => h("", {}, h("dt", {}, label), h("dd", {}, value))),
  );
}

/** `choices` are values, or [value, label] pairs. */
export function select(choices, chosen, attributes) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  return h(
    "select",
    attributes,
    pairs.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

/** A labelled control. Its `complain(message)` shows a message beside it, and "" clears that. */
export function field(label, control, hint) {
  const problem = h("p.problem", { id: `problem-${++fieldsMade}`, role: "alert" });
  control.id = `field-${fieldsMade}`;
  control.setAttribute("aria-describedby", problem.id);
  const complain = (message) => {
    problem.textContent = message;
    control.setAttribute("aria-invalid", Boolean(message));
  };
  const parts = [label && h("label", { for: control.id }, label), control, hint && h("small", {}, hint), problem];
  return Object.assign(h(".field", {}, parts), { control, complain });
}

export const checkbox = (label, checked) => h("label", {}, h("input", { type: "checkbox", checked }), label);

/** `columns` are [heading, row => content, class]. */
export function table(columns, rows, kind = "") {
  const head = h(
    "tr",
    {},
    columns.map(([heading, , style]) => h("th", { class: style, scope: "col" }, heading)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      {},
      columns.map(([, cell, style]) => h("td", { class: style }, cell(row))),
    ),
  );
  return h(".scroll", { tabindex: 0 }, h(`table${kind}`, {}, h("thead", {}, head), h("tbody", {}, body)));
}

export function form(onsubmit, kind, ...children) {
  const submitted = (event) => {
    event.preventDefault();
    onsubmit();
  };
  return h(`form${kind}`, { onsubmit: submitted, novalidate: true }, children);
}

/** Its `take(file)` acts as a drop does. */
export function dropZone(prompt, onFile, ...otherActions) {
  const [title, detail] = [h("strong", {}, prompt), h("small", {}, "CSV, TSV, Excel or Parquet, as you saved it")];
  const input = h("input", { type: "file", hidden: true, onchange: () => take(input.files[0]) });
  const actions = h(
    ".actions",
    {},
    button("Choose a file", () => input.click()),
    otherActions,
  );
  const zone = h(".drop", {}, title, detail, actions, input);
  function take(file) {
    if (!file) return;
    input.value = ""; // so that the same file, once corrected, can be chosen again
    zone.classList.add("filled");
    show(title, file.name);
    show(detail, `${Math.ceil(file.size / 1000).toLocaleString()} kB`);
    onFile(file);
  }
  for (const type of ["dragover", "dragleave", "drop"]) {
    zone.addEventListener(type, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") take(event.dataTransfer.files[0]);
    });
  }
  return Object.assign(zone, { take });
}

export function saveAs(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
