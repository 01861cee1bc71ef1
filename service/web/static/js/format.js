// Numbers, money and dates, in the reader's locale.

import { state } from "./state.js";

const DAY = 86_400_000;
const UNDEFINED = "–";

function number(value, options) {
  if (value == null) return UNDEFINED;
  const notation = Math.abs(value) >= 1e15 ? { notation: "scientific" } : {};
  return new Intl.NumberFormat(undefined, { ...options, ...notation }).format(value).replace("-", "−");
}

export function money(value, options = {}) {
  const currency = state.currency && { style: "currency", currency: state.currency, currencyDisplay: "narrowSymbol" };
  return number(value, { maximumSignificantDigits: 4, ...currency, ...options });
}

export const shortMoney = (value) => money(value, { notation: "compact" });
export const signedMoney = (value) => money(value, { signDisplay: "exceptZero", maximumSignificantDigits: 3 });
export const count = (value) => number(value, { maximumFractionDigits: 0 });
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export function decimal(value, digits = 3, options = {}) {
  return number(value, { minimumFractionDigits: digits, maximumFractionDigits: digits, ...options });
}

export const percent = (share, digits = 1, options = {}) => decimal(share, digits, { style: "percent", ...options });

/** A feature's value. Four digits go ungrouped, so that a year looks like one. */
export const plain = (value) => number(value, { maximumSignificantDigits: 7, useGrouping: "min2" });

export const dayNumber = (isoDate) => Date.parse(isoDate) / DAY;

export function date(day, options = { dateStyle: "medium" }) {
  return new Date(day * DAY).toLocaleDateString(undefined, { ...options, timeZone: "UTC" });
}

export const month = (day) => date(day, { month: "short", year: "numeric" });

export function featureValue(value, type) {
  if (value == null) return UNDEFINED;
  if (type === "date") return date(dayNumber(value));
  return typeof value === "number" ? plain(value) : value;
}

export function mapName({ kind, degree }) {
  return kind === "polynomial" ? `Polynomial, degree ${degree}` : kind[0].toUpperCase() + kind.slice(1);
}
