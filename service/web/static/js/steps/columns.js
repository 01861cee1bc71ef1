// A table's columns, with the type inferred for each or the reason to leave it out, and the user's changes.

import { h, show } from "../dom.js";
import { field, select } from "../widgets.js";

const USES = [
  ["number", "Number"],
  ["category", "Category"],
  ["zip", "Zip code"],
  ["date", "Date"],
  ["latitude", "Latitude"],
  ["longitude", "Longitude"],
  ["x", "Map x"],
  ["y", "Map y"],
  ["group", "Property id"],
  ["weight", "Row weight"],
  ["ignore", "Leave out"],
];
const ROLES = ["group", "weight"];

/** `onChange` gets the field that was changed, beside which any refusal belongs. */
export function columnList(onChange) {
  const body = h("tbody");
  const head = h("thead", {}, h("tr", {}, h("th", {}, "Column"), h("th", {}, "Use as")));
  const rows = new Map();
  const chosen = new Map();

  function addRow(name) {
    const use = field(null, select(USES, null, { "aria-label": `Use ${name} as`, onchange: choose }));
    function choose() {
      const { value } = use.control;
      for (const [other, role] of chosen) if (role === value && ROLES.includes(role)) chosen.delete(other);
      chosen.set(name, value);
      onChange(use);
    }
    const note = h("small");
    const row = body.appendChild(h("tr", {}, h("td", {}, name, note), h("td", {}, use)));
    rows.set(name, { row, use, note });
  }

  function update({ features, ignored, sale_date, group }, target) {
    for (const { name, type, reason } of [...features, ...ignored]) {
      if (!rows.has(name)) addRow(name);
      const { row, use, note } = rows.get(name);
      const role = name === group ? "group" : ROLES.find((each) => each === chosen.get(name));
      use.control.value = type ?? role ?? "ignore";
      row.classList.toggle("unused", !type);
      const ourReason = chosen.get(name) === "ignore" || role ? null : reason;
      show(note, name === sale_date ? "The date of the sale" : ourReason);
    }
    for (const [name, { row, use }] of rows) {
      row.hidden = name === target;
      use.complain("");
    }
  }

  function options(target) {
    const choices = [...chosen].filter(([name]) => name !== target);
    const named = (wanted) => choices.filter(([, use]) => use === wanted).map(([name]) => name);
    const types = Object.fromEntries(choices.filter(([, use]) => use !== "ignore" && !ROLES.includes(use)));
    return { types, ignore: named("ignore"), group: named("group")[0], weight: named("weight")[0] };
  }

  function clear() {
    rows.clear();
    chosen.clear();
    show(body);
  }

  return Object.assign(h("table.columns", {}, head, body), { update, options, clear, names: () => [...rows.keys()] });
}
