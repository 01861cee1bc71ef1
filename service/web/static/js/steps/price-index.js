// The price of a constant house over time: in the whole market, and in one area beside it.

import { activity } from "../activity.js";
import { get, modelPath } from "../api.js";
import { dateAxis, numberAxis } from "../charts/axes.js";
import { legend, plot } from "../charts/plot.js";
import { h, show } from "../dom.js";
import { dayNumber, month, plain } from "../format.js";
import { field, options } from "../widgets.js";

export function indexCard() {
  const [by, level] = [field("By", h("select", { onchange: load })), field("Show", h("select", { onchange: draw }))];
  const [status, picture] = [activity(), h(".stack")];
  const element = h(
    ".card",
    {},
    h("header", {}, h("h2", {}, "Price index"), h(".actions", {}, by, level)),
    status,
    picture,
  );
  let [described, found] = [null, null];

  function update({ form }) {
    element.hidden = !form?.has_index;
    if (element.hidden || form === described) return;
    described = form;
    show(by.control, options([["", "The whole market"], ...form.index_by]));
    by.hidden = !form.index_by.length;
    load();
  }

  function load() {
    const { value } = by.control;
    const path =
      modelPath(described.model, described.version, "/index") + (value && `&by=${encodeURIComponent(value)}`);
    show(picture);
    level.hidden = true;
    status.run(null, () => get(path), { done });
  }

  function done(reply) {
    found = reply;
    show(level.control, options(Object.keys(found.groups ?? {}).sort()));
    level.hidden = !found.groups;
    draw();
  }

  function draw() {
    const [days, area] = [found.periods.map(dayNumber), found.groups?.[level.control.value]];
    const { index, low, high } = area ?? found;
    const chart = plot({
      label: `The price index, from ${plain(Math.round(index[0]))} in ${month(days[0])} to 100`,
      x: dateAxis(null, days),
      y: numberAxis(`The same house, with ${month(days.at(-1))} at 100`, [...found.index, ...low, ...high]),
      draw: ({ band, line }) => [band(days, low, high), area && line(days, found.index, "train"), line(days, index)],
    });
    const name = area ? level.control.value : "The whole market";
    show(picture, chart, legend(["mark", name], ["band", "Its 90% band"], area && ["train", "The whole market"]));
  }

  return Object.assign(element, { update });
}
