// A few numbered places around a house, to scale. It has no streets, since the page asks no other host for anything.

import { svg } from "../dom.js";
import { distance } from "../format.js";
import { roundTicks } from "./axes.js";

const [WIDTH, HEIGHT, MARGIN] = [340, 220, 30];
const METRES_A_DEGREE = 111_195;

/** A place is [east, north], in degrees or on a flat grid. One with an unknown coordinate is left off. */
export function placesMap(house, places, inDegrees) {
  const isKnown = (place) => place.every(Number.isFinite);
  const known = [house, ...places].filter(isKnown);
  if (!places.some(isKnown)) return null;
  const units = inDegrees ? [METRES_A_DEGREE * Math.cos((known[0][1] * Math.PI) / 180), METRES_A_DEGREE] : [1, 1];
  const [across, up] = units.map((unit, axis) => {
    const values = known.map((place) => place[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return { size: (high - low) * unit, offset: (value) => (value - (low + high) / 2) * unit };
  });
  const perPixel = Math.max(across.size / (WIDTH - 2 * MARGIN), up.size / (HEIGHT - 2 * MARGIN)) || 1;
  const mark = ([east, north], kind, text) => {
    const [x, y] = [WIDTH / 2 + across.offset(east) / perPixel, HEIGHT / 2 - up.offset(north) / perPixel];
    return [svg("circle", { class: kind, cx: x, cy: y, r: text ? 9 : 6 }), svg("text", { x, y: y + 4 }, text)];
  };
  const metres = roundTicks([0, perPixel * WIDTH], 10)[1];
  return svg(
    "svg",
    { class: "map", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "A map of the sales, north up" },
    places.map((place, index) => isKnown(place) && mark(place, "mark", String(index + 1))),
    isKnown(house) && mark(house, "train"),
    inDegrees && svg("path", { d: `M8 ${HEIGHT - 8}h${metres / perPixel}` }),
    inDegrees && svg("text", { class: "scale", x: 14 + metres / perPixel, y: HEIGHT - 4 }, distance(metres)),
  );
}
