// Puts the steps in the page, and shows the one that the address names.

import { activity } from "./activity.js";
import { byId, h, show } from "./dom.js";
import { askForKey } from "./key.js";
import { change, loadModels, onChange, rememberCurrency, state } from "./state.js";
import { compareStep } from "./steps/compare.js";
import { fitStep } from "./steps/fit.js";
import { priceStep } from "./steps/price.js";
import { scoreStep } from "./steps/score.js";
import { versionsStep } from "./steps/versions.js";

const STEPS = { fit: fitStep, price: priceStep, score: scoreStep, compare: compareStep, versions: versionsStep };
const loading = activity();

function showStep() {
  const asked = location.hash.slice(1);
  const step = Object.hasOwn(STEPS, asked) ? asked : "fit";
  for (const name of Object.keys(STEPS)) {
    byId(`step-${name}`).hidden = name !== step;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === step ? "step" : null;
  }
  const heading = byId(`step-${step}`).querySelector("h1");
  document.title = `${heading.textContent} · glr-service`;
  return heading;
}

function showSettings() {
  const { models, current, currency } = state;
  byId("settings").hidden = !current;
  show(
    byId("model"),
    models.map(({ model }) => h("option", { selected: model === current.model }, model)),
  );
  byId("currency").value = currency;
  if (current) history.replaceState(null, "", `?model=${encodeURIComponent(current.model)}${location.hash}`);
}

const load = (model = new URLSearchParams(location.search).get("model")) => loading.run(null, () => loadModels(model));

for (const [name, step] of Object.entries(STEPS)) byId(`step-${name}`).append(step());
byId("trouble").append(loading);
byId("model").addEventListener("change", ({ target }) => load(target.value));
byId("change-key").addEventListener("click", async () => (await askForKey()) && load());
byId("currency").addEventListener("change", ({ target }) => {
  rememberCurrency(state.current.model, target.value);
  change("currency", { currency: target.value });
});
onChange("model", showSettings);
addEventListener("hashchange", () => {
  showStep().focus({ preventScroll: true });
  scrollTo(0, 0);
});
// A file dropped beside its zone would otherwise replace the page, and all that was typed.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

await load();
if (!location.hash && state.current) history.replaceState(null, "", "#price");
showStep();
