// A slider over polynomial degrees, on a scatter of the price against one feature.

import { activity } from "../activity.js";
import { uploadForJson } from "../api.js";
import { extent, legend, plot } from "../charts/plot.js";
import { h, show } from "../dom.js";
import { count, money, shortMoney } from "../format.js";
import { state } from "../state.js";
import { button, field, figures, select } from "../widgets.js";
import { featureAxis } from "./curve.js";

const SALES = [15, 30, 100, 400];
// Held-out errors within this ratio of the lowest are as good as it.
const CLOSE = 1.05;

/** Its `load()` fetches the fits; every degree comes at once, so the slider needs no call. */
export function degreesCard({ file, options, inspection }) {
  const types = new Map(inspection.features.map(({ name, type }) => [name, type]));
  const names = [...types.keys()].filter((name) => !["category", "zip"].includes(types.get(name)));
  const feature = field(
    "Feature",
    select(names, telling(names.filter((name) => types.get(name) === "number")), { onchange: load }),
  );
  const sales = field("Sales to fit", select(SALES, 30, { onchange: load }));
  const slider = h("input", { type: "range", min: 1, value: 1, oninput: update });
  const degree = field("Degree", slider);
  const [status, picture, scores] = [activity(), h(".stack"), h(".stack", { "aria-live": "polite" })];
  let [seed, found, chart] = [0, null, null];

  function load() {
    const name = feature.control.value;
    const { target, sheet, date_order, decimal_mark, weight } = options;
    const asked = {
      target,
      sheet,
      date_order,
      decimal_mark,
      weight,
      features: [name],
      types: { [name]: types.get(name) },
    };
    const work = () => uploadForJson("page/degrees", file, { ...asked, sales: sales.control.value, seed });
    const failed = () => void [picture, scores].forEach((part) => show(part));
    if (names.length) status.run(found ? null : "Fitting", work, { done: (reply) => draw(name, reply), failed });
  }

  function draw(name, reply) {
    found = reply;
    const { x, fits, train, held_out: heldOut } = reply;
    slider.max = fits.length;
    chart = plot({
      label: `${options.target} against ${name}, with the fitted polynomial`,
      x: featureAxis(x, types.get(name) === "date"),
      y: { domain: extent([...train.y, ...bulk(heldOut.y)], 0.1), format: shortMoney },
      height: 300,
      draw: ({ dots, line }) => [
        dots(heldOut.x, heldOut.y, "faint", 2.5),
        line(x, fits[slider.value - 1].y),
        dots(train.x, train.y, "train", 4.5),
      ],
    });
    show(
      picture,
      chart,
      legend(["train", `${count(train.x.length)} sales fitted`], ["faint", "Held out"], ["mark", "The fit"]),
      degree,
    );
    update();
  }

  function update() {
    const fit = found.fits[slider.value - 1];
    chart.redraw();
    show(
      scores,
      figures(
        [`Degree ${fit.degree}`, verdict(fit, found.fits)],
        [money(fit.train_rmse), "error on the fitted sales"],
        [money(fit.held_out_rmse), "error on the held-out sales"],
      ),
    );
  }

  const redraw = button("Draw other sales", () => load(seed++));
  const header = h(
    "header",
    {},
    h("h2", {}, "From too simple to too complex"),
    h(".actions", {}, feature, sales, redraw),
  );
  return Object.assign(h(".card", { hidden: !names.length }, header, status, picture, scores), { load });
}

/** Without the highest few, which would flatten the picture. */
const bulk = (values) => values.toSorted((first, second) => first - second).slice(0, Math.ceil(0.98 * values.length));

/** The number that matters most to the current model, among those with many values. */
function telling(names) {
  const { card, spans } = state.current ?? {};
  const byModel = Object.keys(card?.importance ?? {}).find((name) => names.includes(name) && spans[name]?.length > 15);
  return byModel ?? names.find((name) => /sq|area|size|surface|fläche/i.test(name));
}

function verdict(fit, fits) {
  if (fit.held_out_rmse == null) return "no held-out sale to judge by";
  const best = fits.reduce((lowest, each) => (each.held_out_rmse < lowest.held_out_rmse ? each : lowest));
  if (fit.held_out_rmse <= CLOSE * best.held_out_rmse) return "about right";
  return fit.degree < best.degree ? "too simple: it misses the shape" : "too complex: it follows the noise";
}
