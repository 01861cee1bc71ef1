// A first guess at the column that holds the sale price. The user sees it, and may change it.

// What a word in a name says for or against that. A name must have one of the first two.
const PRICE = /price|preis|prix|precio|prezzo|preco|prijs|amount|\bamt\b|consideration|цена|[價价価]|금액|가격/;
const VALUE = /value|valeur|valor|wert/;
const CLUES = [
  [PRICE, 2],
  [VALUE, 1],
  [/sale|sold|\bclos|purchase|kauf|vente|venta|取引|거래|[總总]/, 3],
  [/\b(list|ask|orig|land|assess|tax|apprais|estim|improv|loan|mortgage|rent)/, -1.5],
  [/\b(prev|prior|first)/, -4],
  [/\blast\b/, -0.5],
  [/\b(per|pro|psf|ppsf|sq|sqft|sqm|m2|unit|ratio)\b|[/%²㎡]|[單单単][價价価]/, -6],
];

export function guessTarget(names) {
  const scored = names
    .map((name) => [name, words(name)])
    .filter(([, text]) => PRICE.test(text) || VALUE.test(text))
    .map(([name, text]) => [name, CLUES.reduce((sum, [clue, weight]) => sum + weight * clue.test(text), 0)]);
  return scored.sort(([, first], [, second]) => second - first)[0]?.[0];
}

/** "SalePrice" and "sale_price" are both "sale price". */
const words = (name) =>
  name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase();
