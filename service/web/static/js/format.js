// Numbers, money and dates, in the reader's locale.

const DAY = 86_400_000;
const UNDEFINED = "–";

export const SIGNED = { signDisplay: "exceptZero" };
export const CURRENCIES = [["", "None"], "USD", "EUR", "GBP", "CAD", "AUD", "NZD", "SGD", "CHF", "INR", "JPY"];

function number(value, options) {
  if (value == null) return UNDEFINED;
  const notation = Math.abs(value) >= 1e15 ? { notation: "scientific" } : {};
  return new Intl.NumberFormat(undefined, { ...options, ...notation }).format(value).replace("-", "−");
}

/** Rounds to four digits. Its `exact` does not, and its `short` is for an axis. `currency` may be "". */
export function moneyIn(currency) {
  const symbol = currency && { style: "currency", currency, currencyDisplay: "narrowSymbol" };
  const money = (value, options) => number(value, { maximumSignificantDigits: 4, ...symbol, ...options });
  return Object.assign((value) => money(value), {
    short: (value) => money(value, { notation: "compact" }),
    exact: (value, options) => money(value, { maximumSignificantDigits: 12, ...options }),
    signed: (value) => money(value, { ...SIGNED, maximumSignificantDigits: 3 }),
  });
}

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

export const isoDate = (text) => (text ? date(dayNumber(text.slice(0, 10))) : UNDEFINED);

export function ago(text) {
  const days = Math.floor(Date.now() / DAY - dayNumber(text.slice(0, 10)));
  const [unit, length] = days > 730 ? ["year", 365.25] : days > 90 ? ["month", 30.44] : ["day", 1];
  return new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(-Math.floor(days / length), unit);
}

export function distance(metres) {
  const [value, unit] = metres < 995 ? [metres, "meter"] : [metres / 1000, "kilometer"];
  return number(metres == null ? null : value, { style: "unit", unit, maximumSignificantDigits: 2 });
}

export function featureValue(value, type) {
  if (value == null) return UNDEFINED;
  if (type === "date") return isoDate(value);
  return typeof value === "number" ? plain(value) : value;
}

/** "a, b and 3 more". */
export function listed(names, most = 3) {
  const shown = names.length > most + 1 ? [...names.slice(0, most), `${count(names.length - most)} more`] : names;
  return new Intl.ListFormat("en-GB").format(shown);
}

export function mapName({ kind, degree }) {
  return kind === "polynomial" ? `Polynomial, degree ${degree}` : kind[0].toUpperCase() + kind.slice(1);
}
