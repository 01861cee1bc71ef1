// The sales most like a house, in a table and on a map.

import { placesMap } from "../charts/map.js";
import { legend } from "../charts/plot.js";
import { h } from "../dom.js";
import { distance, isoDate, plain } from "../format.js";
import { card, table } from "../widgets.js";

export function comparablesCard({ described, row, prediction: { comparables: sales }, money }) {
  if (!sales) return null;
  if (!sales.length) return card("Similar sales", h("p.muted", {}, "No sale like it had been made by this date."));
  const { coordinates, ranked, features } = described;
  const typeOf = (wanted) => features.find(({ name }) => name === wanted).type;
  const numbers = ranked.filter((name) => typeOf(name) === "number");
  const chief = numbers.find((name) => Object.hasOwn(row, name)) ?? numbers[0];
  const columns = [
    [
      "Sale",
      ({ id, date }, at) => [h("span.badge", {}, at + 1), " ", date && isoDate(date), h("small.source", {}, id)],
    ],
    sales.some(({ metres }) => metres != null) && ["Distance", ({ metres }) => distance(metres), "number"],
    chief && [chief, (sale) => plain(sale.features[chief]), "number"],
    ["Sold for", ({ price }) => money.exact(price), "number"],
    ["Adjusted", (sale) => money(sale.adjusted_price), "number"],
  ];
  const note = h("small", {}, "An adjusted price allows for how that sale differs from this house.");
  return card(
    "Similar sales",
    table(columns, sales, ".rows"),
    note,
    coordinates && onMap(row, sales, coordinates, typeOf),
  );
}

function onMap(row, sales, coordinates, typeOf) {
  const placeOf = (values) => coordinates.map((name) => values[name]);
  const places = sales.map((sale) => placeOf(sale.features));
  const map = placesMap(placeOf(row), places, typeOf(coordinates[0]) === "longitude");
  const isPlaced = placeOf(row).every(Number.isFinite);
  const ask = !isPlaced && h("small", {}, `Give ${coordinates.join(" and ")} to put this house on the map.`);
  return map && [map, legend(["mark", "Similar sales"], isPlaced && ["train", "This house"]), ask];
}
