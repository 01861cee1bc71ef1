// Where a call's progress shows, and then its error. Of calls that overlap, only the latest counts.

import { Problem } from "./api.js";
import { h, show } from "./dom.js";
import { button, errorNotice } from "./widgets.js";

export function activity() {
  const element = h("");
  let latest = 0;

  /** `label` is null for a call too quick for a bar. `failed` returns true if it has shown the problem elsewhere. */
  async function run(label, work, { done, failed, disable } = {}) {
    const call = ++latest;
    const [step, bar] = [h("small", { role: "status" }, label), h("progress", { "aria-label": "Progress" })];
    const working = h(".working", {}, step, bar);
    const progress = (share, text, cancel) => {
      bar.value = share;
      if (text !== step.textContent) step.textContent = text;
      if (!working.querySelector("button")) step.after(button("Cancel", cancel, ".link"));
    };
    show(element, label && working);
    if (disable) disable.disabled = true;
    try {
      const result = await work(progress);
      if (call !== latest) return;
      show(element);
      done?.(result);
    } catch (problem) {
      const again = problem.mayPass && button("Try again", () => run(label, work, { done, failed, disable }), ".link");
      if (call === latest) {
        show(element, !(problem instanceof Problem && failed?.(problem)) && errorNotice(problem, again));
        if (label) element.scrollIntoView({ block: "nearest" });
      }
      if (!(problem instanceof Problem)) throw problem;
    } finally {
      if (disable) disable.disabled = false;
    }
  }

  function forget() {
    latest++;
    show(element);
  }

  /** For when its cause may have been mended. A call that is running goes on. */
  const clearError = () => element.querySelector(".error")?.remove();

  return Object.assign(element, { run, forget, clearError });
}
