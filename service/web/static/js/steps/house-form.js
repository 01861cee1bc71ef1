// A model's features as a form. It opens empty: only what a person gives is a fact.

import { h } from "../dom.js";
import { counted, plain } from "../format.js";
import { remembered } from "../storage.js";
import { field, fold, options, select } from "../widgets.js";
import { spoken } from "../wording.js";

const PLAIN_NUMBER = /^-?\d+(\.\d+)?$/;
const MOST_LEVELS_IN_A_MENU = 100;
// What a blank meant in the sales, such as no basement. It is sent as null, and the unknown is left out.
const NONE = "(none)";
const EARLIER_SALE = [
  { name: "last_sale_price", label: "Last sold for", type: "number" },
  { name: "last_sale_date", label: "Last sold on", type: "date" },
];

export function houseForm({ model, features, first, sale_date: saleDate, takes_earlier_sale: takesEarlierSale }) {
  const saved = remembered(sessionStorage, `house:${model}`);
  const typed = new Map(saved.get());
  const make = (feature) => featureField(feature, typed.get(feature.name) ?? "", feature.name === saleDate);
  const [own, earlier] = [features.map(make), takesEarlierSale ? EARLIER_SALE.map(make) : []];
  const fields = [...own, ...earlier];
  const named = (wanted) => fields.find(({ name }) => name === wanted);
  const others = own.filter(({ name }) => !first.includes(name));
  const folded = (title, group) =>
    group.length > 0 && Object.assign(fold(title, h(".fields", {}, group)), { open: group.some(textOf) });
  const element = h(
    ".stack.house",
    { oninput: save },
    h(".fields", {}, first.map(named)),
    folded(counted(others.length, "more fact"), others),
    folded("Its earlier sale", earlier),
  );

  function save() {
    for (const each of fields) typed.set(each.name, textOf(each));
    saved.set([...typed]);
  }

  /** Null while there is nothing to price. Half of an earlier sale is not sent. */
  function row() {
    const given = own.filter(textOf);
    for (const each of earlier) each.complain(!textOf(each) && earlier.some(textOf) ? "Give this too." : "");
    if (!given.some(({ name }) => name !== saleDate || own.length === 1)) return null;
    return Object.fromEntries([...given, ...(earlier.every(textOf) ? earlier : [])].map(entryOf));
  }

  /** Returns the names of the fields that the errors were about. */
  function complain(errors) {
    const placed = errors.filter(({ field }) => named(field));
    for (const each of own) each.complain("");
    for (const { field, message } of placed) {
      named(field).complain(spoken(message).replace(/^In '[^']*', (.)/, (_, first) => first.toUpperCase()));
      named(field).closest("details")?.setAttribute("open", "");
    }
    return placed.map(({ field }) => field);
  }

  function focus(name) {
    named(name)?.closest("details")?.setAttribute("open", "");
    named(name)?.control.focus();
  }

  function clear() {
    for (const each of fields) each.control.value = "";
    typed.clear();
    save();
  }

  const focused = () => fields.find(({ control }) => control === document.activeElement)?.name;
  return Object.assign(element, { row, complain, focusOn: focus, focused, clear });
}

/** A named map must be told of each unknown: by null or, where null means none, by a level that no sale had. */
export function asSent(row, { features, sale_date: saleDate, works_out_unknowns: worksOutUnknowns }) {
  if (worksOutUnknowns) return row;
  const unknown = features.filter(({ name }) => name !== saleDate && !Object.hasOwn(row, name));
  return {
    ...row,
    ...Object.fromEntries(unknown.map((each) => [each.name, each.levels && each.may_be_none ? "(unknown)" : null])),
  };
}

const textOf = ({ control }) => control.value.trim();

// Anything but a plain number goes as it was typed: the service reads it, or says what is wrong.
function entryOf(each) {
  const text = textOf(each);
  const isNumber = each.isNumber && PLAIN_NUMBER.test(text) && Number.isFinite(Number(text));
  return [each.name, text === NONE ? null : isNumber ? Number(text) : text];
}

function featureField({ name, label = name, type, levels, usual, ...feature }, value, isSaleDate) {
  const { is_code: isCode, may_be_none: mayBeNone } = feature;
  const sorted = (levels ?? []).toSorted(new Intl.Collator(undefined, { numeric: true }).compare);
  const choices = mayBeNone ? [NONE, ...sorted] : sorted;
  const inMenu = levels && !isCode && levels.length <= MOST_LEVELS_IN_A_MENU;
  const inputmode = type === "number" && !mayBeNone && !(usual?.[0] < 0) ? "decimal" : null;
  const control = inMenu
    ? select([["", "Unknown"], ...choices], value)
    : h("input", type === "date" ? { type, value } : { value, inputmode, placeholder: "Unknown", autocomplete: "off" });
  const made = field(
    label,
    control,
    isSaleDate ? "Blank for the latest" : type === "number" && hint(usual, feature.zero),
  );
  if (!inMenu && choices.length) {
    control.setAttribute("list", `${control.id}-choices`);
    made.append(h("datalist", { id: `${control.id}-choices` }, options(choices)));
  }
  return Object.assign(made, { name, isNumber: !levels && type !== "date" });
}

function hint(usual, zero) {
  if (!usual) return null;
  const ends = [usual[0], usual.at(-1)];
  const rounded = ends[1] - ends[0] > 2 ? ends.map(Math.round) : ends;
  return `E.g. ${zero ? "0, or " : ""}${rounded.map(plain).join(usual.length === 2 ? " or " : " to ")}`;
}
