// A form made from a model's JSON Schema of a row.

import { h } from "../dom.js";
import { field, select } from "../widgets.js";

const PLAIN_NUMBER = /^-?\d+(\.\d+)?$/;
const MOST_LEVELS_IN_A_MENU = 100;

/** `typed` maps names to text from an earlier form, which is kept. */
export function houseFields(schema, typed) {
  const fields = Object.values(schema.properties).map((property, index) => {
    const { title: name, "x-type": type, "x-levels": levels, examples } = property;
    const optional = !schema.required?.includes(name);
    const value = typed.get(name) ?? (optional ? "" : String(examples[0] ?? ""));
    const made = field(name, control(type, levels, value, index), optional && "Blank for the latest");
    if (made.control.hasAttribute("list"))
      made.append(
        h(
          "datalist",
          { id: `levels-${index}` },
          levels.map((level) => h("option", {}, level)),
        ),
      );
    return Object.assign(made, { name, type, optional, isNumber: !levels && type !== "date" });
  });

  // Anything but a plain number goes as it was typed: the service reads it, or says what is wrong.
  function row() {
    const entries = fields.flatMap(({ name, control, optional, isNumber }) => {
      const text = control.value.trim();
      if (!text) return optional ? [] : [[name, null]];
      return [[name, isNumber && PLAIN_NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : text]];
    });
    return Object.fromEntries(entries);
  }

  /** Returns whether any of the errors was about a field. */
  function complain(errors) {
    for (const each of fields) each.complain(errors.find(({ field }) => field === each.name)?.message ?? "");
    return errors.some(({ field }) => fields.some(({ name }) => name === field));
  }

  return { fields, row, complain };
}

function control(type, levels, value, index) {
  if (type === "date") return h("input", { type: "date", value });
  if (!levels) return h("input", { value, inputmode: type === "number" ? "decimal" : null, placeholder: "Unknown" });
  if (type === "zip" || levels.length > MOST_LEVELS_IN_A_MENU)
    return h("input", { value, list: `levels-${index}`, placeholder: "Unknown" });
  const sorted = levels.toSorted(new Intl.Collator(undefined, { numeric: true }).compare);
  return select([["", "Blank"], ...sorted], value);
}
