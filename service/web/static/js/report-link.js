import { modelPath, send } from "./api.js";
import { h } from "./dom.js";
import { storedKey } from "./key.js";

/** A link cannot carry a key, so with one the report is fetched, and then shown. */
export function reportLink(model, version, status, kind = "") {
  const href = modelPath(model, version, "/report");
  const onclick = (event) => {
    if (!storedKey()) return;
    event.preventDefault();
    const tab = window.open();
    status.run("Drawing the report", () => send(href), {
      done: ({ blob }) => (tab.location = URL.createObjectURL(blob)),
      failed: () => tab.close(),
    });
  };
  return h(`a${kind}`, { href, target: "_blank", onclick }, "Report");
}
