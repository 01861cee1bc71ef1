// A slider over polynomial degrees, on a scatter of the price against one feature.

import { activity } from "../activity.js";
import { uploadForJson } from "../api.js";
import { dateAxis, numberAxis } from "../charts/axes.js";
import { legend, plot } from "../charts/plot.js";
import { h, show } from "../dom.js";
import { count, moneyIn, plain } from "../format.js";
import { state } from "../state.js";
import { button, field, figures, notices, select, setAside } from "../widgets.js";

const SALES = [15, 30, 100, 400];
const VERDICTS = {
  too_simple: "too simple: it misses the shape",
  about_right: "about right",
  too_complex: "too complex: it follows the noise",
};

/** Every degree comes at once, so the slider needs no call. Its `draw()` shows the fits again. */
export function degreesCard({ file, options, inspection }) {
  const types = new Map(inspection.features.map(({ name, type }) => [name, type]));
  const names = [...types.keys()].filter((name) => !["category", "zip"].includes(types.get(name)));
  const feature = field("Feature", select(names, null, { onchange: load }));
  const sales = field("Sales to fit", select(SALES, 30, { onchange: load }));
  const slider = h("input", { type: "range", min: 0, value: 0, oninput: update });
  const degree = field("Degree", slider);
  const [status, picture, scores, remarks] = [
    activity(),
    h(".stack"),
    h(".stack", { "aria-live": "polite" }),
    h(".stack"),
  ];
  let [seed, found, chart] = [0, null, null];

  // Until a feature is shown, the service chooses the strongest.
  function load() {
    const features = feature.control.value ? [feature.control.value] : null;
    const work = () => uploadForJson("page/degrees", file, { ...options, features, sales: sales.control.value, seed });
    const failed = () => void [picture, scores].forEach((part) => show(part));
    status.run(found ? null : "Fitting", work, { done: draw, failed });
  }

  function draw(reply = found) {
    if (!(found = reply)) return;
    const { feature: name, x, fits, train, held_out: heldOut } = reply;
    [feature.control.value, slider.max] = [name, fits.length - 1];
    chart = plot({
      label: `${options.target} against ${name}, with the fitted polynomial`,
      x: types.get(name) === "date" ? dateAxis(name, x) : numberAxis(name, x, plain, 0.03),
      y: numberAxis(options.target, [...train.y, ...bulk(heldOut.y)], moneyIn(state.tableCurrency).short, 0.1),
      height: 300,
      draw: ({ dots, line }) => [
        dots(heldOut.x, heldOut.y, "faint", 2.5),
        line(x, fits[slider.value].y),
        dots(train.x, train.y, "train", 4.5),
      ],
    });
    const keys = legend(["train", `${count(train.x.length)} sales fitted`], ["faint", "Held out"], ["mark", "The fit"]);
    show(picture, chart, keys, degree);
    show(remarks, notices(setAside(reply.excluded)));
    update();
  }

  function update() {
    const [fit, money] = [found.fits[slider.value], moneyIn(state.tableCurrency)];
    chart.redraw();
    show(
      scores,
      figures(
        [`Degree ${fit.degree}`, VERDICTS[fit.verdict] ?? "no held-out sale to judge by"],
        [money(fit.train_rmse), "error on the fitted sales"],
        [money(fit.held_out_rmse), "error on the held-out sales"],
      ),
    );
  }

  const others = button("Draw other sales", () => load(seed++));
  const header = h(
    "header",
    {},
    h("h2", {}, "From too simple to too complex"),
    h(".actions", {}, feature, sales, others),
  );
  feature.control.value = "";
  if (names.length) load();
  return Object.assign(h(".card", { hidden: !names.length }, header, status, picture, scores, remarks), { draw });
}

/** Without the highest few, which would flatten the picture. */
const bulk = (values) => values.toSorted((first, second) => first - second).slice(0, Math.ceil(0.98 * values.length));
