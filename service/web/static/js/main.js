// Puts the steps in the page, and keeps it in step with the address and the store.

import { activity } from "./activity.js";
import { byId, h, show } from "./dom.js";
import { CURRENCIES } from "./format.js";
import { askForKey } from "./key.js";
import {
  change,
  currencyOf,
  entryOf,
  modelInAddress,
  onChange,
  refresh,
  refreshQuietly,
  setCurrency,
  state,
  turnTo,
} from "./state.js";
import { compareStep } from "./steps/compare.js";
import { fitStep } from "./steps/fit.js";
import { priceStep } from "./steps/price.js";
import { scoreStep } from "./steps/score.js";
import { versionsStep } from "./steps/versions.js";
import { button, options } from "./widgets.js";

const STEPS = { fit: fitStep, price: priceStep, score: scoreStep, compare: compareStep, versions: versionsStep };
const REFRESH_MILLISECONDS = 5000;
const loading = activity();
let modelsSeen = null;

function showStep() {
  const asked = location.hash.slice(1);
  const step = Object.hasOwn(STEPS, asked) ? asked : state.current ? "price" : "fit";
  if (step !== asked && state.models) history.replaceState(null, "", `#${step}`);
  if (step === state.step) return;
  for (const name of Object.keys(STEPS)) {
    byId(`step-${name}`).hidden = name !== step;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === step ? "step" : null;
  }
  const heading = byId(`step-${step}`).querySelector("h1");
  document.title = `${heading.textContent} · glr-service`;
  if (state.step) heading.focus({ preventScroll: true });
  scrollTo(0, 0);
  show(byId("news"));
  change("step", { step });
}

function showSettings() {
  const { models, current } = state;
  const isListed = Boolean(entryOf(current?.model));
  const names = (models ?? []).map(({ model }) => model);
  byId("settings").hidden = !names.length;
  show(byId("model"), !isListed && h("option", { disabled: true, selected: true }, "Choose…"));
  byId("model").append(...options(names, current?.model));
  show(byId("currency"), options(CURRENCIES, currencyOf(current?.model))).disabled = !isListed;
}

/** The first and last steps say for themselves what went live. */
function announce() {
  const changed = state.models.findLast(({ model, live }) => live && live !== entryOf(model, modelsSeen)?.live);
  if (modelsSeen && changed && !["fit", "versions"].includes(state.step)) {
    const dismiss = button("Dismiss", () => show(byId("news")), ".link");
    show(byId("news"), h("p.notice.good", {}, `Version ${changed.live} of ${changed.model} is now live. `, dismiss));
  }
  modelsSeen = state.models;
}

const load = () => loading.run(null, refresh);

async function keepFresh() {
  if (!document.hidden) await refreshQuietly();
  setTimeout(keepFresh, REFRESH_MILLISECONDS);
}

onChange("models currency", showSettings);
onChange("models", announce);
onChange("models", loading.clearError);
for (const [name, step] of Object.entries(STEPS)) byId(`step-${name}`).append(step());
byId("trouble").append(loading);
byId("model").addEventListener("change", ({ target }) => {
  turnTo(target.value);
  load();
});
byId("currency").addEventListener("change", ({ target }) => setCurrency(state.current.model, target.value));
byId("change-key").addEventListener("click", async () => (await askForKey()) && load());
// Links to steps, Back and Forward all come here.
addEventListener("popstate", () => {
  showStep();
  if (modelInAddress() === state.current?.model) refreshQuietly();
  else load();
});
addEventListener("storage", () => change("currency"));
for (const type of ["focus", "online"]) addEventListener(type, refreshQuietly);
// A file dropped beside its zone would otherwise replace the page, and all that was typed.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

await load();
showStep();
setTimeout(keepFresh, REFRESH_MILLISECONDS);
