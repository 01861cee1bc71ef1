// The pieces that several steps are made of.

import { h, show } from "./dom.js";
import { counted } from "./format.js";
import { spoken } from "./wording.js";

let fieldsMade = 0;

export const card = (title, ...children) => h(".card", {}, h("header", {}, h("h2", {}, title)), children);
export const notices = (warnings = []) => warnings.map(({ message }) => h("p.notice", {}, spoken(message)));
export const errorNotice = ({ message }, action) => h("p.notice.error", { role: "alert" }, message, " ", action);
export const fold = (title, ...children) => h("details", {}, h("summary", {}, title), children);
export const button = (text, onclick, kind = "") => h(`button${kind}`, { type: "button", onclick }, text);

export const setAside = (excluded = []) =>
  excluded.map(({ count, reason }) => ({ message: `${counted(count, "row")} set aside. ${reason}` }));

/** `link` is [text, step]. */
export function empty(title, text, link) {
  const action = link && h("a.button.primary", { href: `#${link[1]}` }, link[0]);
  return h(".card.empty", {}, h("h2", {}, title), h("p", {}, text), action);
}

/** What a step shows when there is no live version to work with. */
export function noModel(current, promise) {
  if (!current) return empty("No model yet", promise, ["Fit a model", "fit"]);
  return current.versions.length
    ? empty(current.problem, "Make a sound version the live one.", ["See the versions", "versions"])
    : empty(current.problem, "Choose a model from the menu, or fit one.", ["Fit a model", "fit"]);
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
export function options(choices, chosen) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  return pairs.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
}

export const select = (choices, chosen, attributes) => h("select", attributes, options(choices, chosen));

/** A labelled control. Its `complain(message)` shows a message beside it, until the control is changed. */
export function field(label, control, hint) {
  const problem = h("p.problem", { id: `problem-${++fieldsMade}`, role: "alert" });
  control.id = `field-${fieldsMade}`;
  control.setAttribute("aria-describedby", problem.id);
  const complain = (message) => {
    problem.textContent = message;
    control.setAttribute("aria-invalid", Boolean(message));
  };
  control.addEventListener("input", () => complain(""));
  const parts = [label && h("label", { for: control.id }, label), control, hint && h("small", {}, hint), problem];
  return Object.assign(h(".field", {}, parts), { control, complain });
}

export const checkbox = (label, checked) => h("label", {}, h("input", { type: "checkbox", checked }), label);

/** `columns` are [heading, row => content, class], or false. On a phone, each row is a block of labelled values. */
export function table(columns, rows, kind = "") {
  const shown = columns.filter(Boolean);
  const head = shown.map(([heading, , style]) => h("th", { class: style, scope: "col" }, heading));
  const cells = (row, index) =>
    shown.map(([heading, cell, style]) => h("td", { class: style, "data-label": heading }, cell(row, index)));
  const body = rows.map((row, index) => h("tr", {}, cells(row, index)));
  return h(".scroll", { tabindex: 0 }, h(`table${kind}`, {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)));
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

export const stemOf = (file) => file.name.replace(/\.[^.]*$/, "");

/** Saves a CSV file that was made from `file`, under that one's name and an ending. */
export function saveCsv(blob, file, ending) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: `${stemOf(file)}-${ending}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
