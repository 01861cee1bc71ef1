// The API key, which lasts as long as the tab.

import { byId } from "./dom.js";

let asking = null;

export const storedKey = () => sessionStorage.getItem("key");

/** Resolves to whether a key was given. Calls that are refused together share one dialog. */
export function askForKey(problem = "") {
  asking ??= new Promise((resolve) => {
    const dialog = byId("key-dialog");
    const closed = () => {
      const given = dialog.returnValue === "use";
      if (given) sessionStorage.setItem("key", byId("key").value.trim());
      asking = null;
      resolve(given);
    };
    byId("key-problem").textContent = problem;
    dialog.returnValue = "";
    dialog.addEventListener("close", closed, { once: true });
    dialog.showModal();
  });
  return asking;
}
