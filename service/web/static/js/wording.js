// The service's messages name its options. A person at the page knows them by their labels.

export const LABELS = {
  target: "Column to estimate",
  types: "Use as",
  features: "Use as",
  ignore: "Use as",
  sheet: "Sheet",
  encoding: "Encoding",
  header: "First row",
  date_order: "Dates like 01/02/2024",
  decimal_mark: "Decimal mark",
  keep_all: "Keep every row that has a price",
  comparables: "Keep sales, to show similar ones",
  allow_missing: "Price without the missing columns",
};

const OPTION = new RegExp(`(?:[Tt]he option )?['"\`](${Object.keys(LABELS).join("|")})['"\`]`, "g");

export const namesOption = (detail, options) => [...detail.matchAll(OPTION)].some(([, name]) => options.includes(name));

export function spoken(detail) {
  return detail
    .replace(/^Option '[^']*': /, "")
    .replace(OPTION, (_, name) => `“${LABELS[name]}”`)
    .replace(/(?:send null|leave it out)(?= (?:if|for one that is) unknown)/gi, "leave it blank")
    .replace(", or read 'held_out' on its card", "")
    .replace("null or an empty cell", "an empty cell");
}
