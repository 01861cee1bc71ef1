// Axes and marks, as SVG that is redrawn to its container's width.

import { h, show, svg } from "../dom.js";
import { roundTicks } from "./axes.js";

const MARGIN = { left: 58, right: 24, top: 10, bottom: 26 };
let plotsMade = 0;

const scale =
  ([low, high], from, to) =>
  (value) => {
    // A wild polynomial would otherwise pass the coordinates that SVG can draw.
    const share = Math.max(-20, Math.min(20, (value - low) / (high - low)));
    return from + share * (to - from);
  };

function marks(x, y) {
  const points = (xs, ys) => xs.flatMap((at, index) => (ys[index] == null ? [] : [`${x(at)},${y(ys[index])}`]));
  return {
    line: (xs, ys, kind = "") => svg("polyline", { class: `line ${kind}`, points: points(xs, ys).join(" ") }),
    band: (xs, lows, highs) =>
      svg("polygon", { class: "band", points: [...points(xs, lows), ...points(xs, highs).reverse()].join(" ") }),
    dots: (xs, ys, kind, r) =>
      xs.map((at, index) => ys[index] != null && svg("circle", { class: kind, cx: x(at), cy: y(ys[index]), r })),
    level: (at) => svg("line", { class: "level", x1: 0, x2: "100%", y1: y(at), y2: y(at) }),
    text: (at, above, text) => svg("text", { x: x(at), y: y(above) - 6, "text-anchor": "middle" }, text),
    bar: (at, from, to, kind) => {
      const width = Math.min(x(at + 0.6) - x(at), 56);
      return svg("rect", { class: kind, x: x(at) - width / 2, width, y: y(to), height: Math.max(y(from) - y(to), 0) });
    },
  };
}

/** An axis is {domain, format, title, ticks?}; `ticks(most)` gives its values. `draw` turns `marks` into elements. */
export function plot({ label, x: across, y: up, height = 240, draw }) {
  const element = h(".chart", { role: "img", "aria-label": label, "--height": `${height}px` });
  const clip = `plot-${++plotsMade}`;
  const redraw = () => {
    const width = element.clientWidth;
    if (!width) return;
    const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
    const [x, y] = [scale(across.domain, left, right), scale(up.domain, bottom, top)];
    const rows = roundTicks(up.domain, 6).map((tick) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, up.format(tick)),
    ]);
    const most = Math.max(3, width / 100);
    const columns = (across.ticks?.(most) ?? roundTicks(across.domain, most)).map((tick) =>
      svg("text", { x: x(tick), y: height - 6, "text-anchor": "middle" }, across.format(tick)),
    );
    const frame = svg(
      "clipPath",
      { id: clip },
      svg("rect", { x: left, y: top, width: right - left, height: bottom - top }),
    );
    show(
      element,
      svg(
        "svg",
        { width, height },
        frame,
        rows,
        columns,
        svg("g", { "clip-path": `url(#${clip})` }, draw(marks(x, y))),
      ),
    );
  };
  new ResizeObserver(redraw).observe(element);
  const titled = h("figure", {}, h("small.axis", {}, up.title), element, h("small.axis.across", {}, across.title));
  return Object.assign(titled, { redraw });
}

/** From [class, label] pairs, or false. */
export function legend(...keys) {
  const entries = keys.filter(Boolean).map(([kind, label]) => h("span", { class: kind }, label));
  return h("p.legend", {}, entries);
}
