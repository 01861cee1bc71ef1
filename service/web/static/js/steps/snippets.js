// A request, as code to paste.

import { h, show } from "../dom.js";
import { storedKey } from "../key.js";
import { button } from "../widgets.js";

const json = (value, indent) => JSON.stringify(value, null, indent).replaceAll("\n", `\n${indent}`);
const inShell = (text) => `'${text.replaceAll("'", "'\\''")}'`;
// Strings match first, so a null inside one is left alone.
const inPython = (text) => text.replace(/"(?:[^"\\]|\\.)*"|null/g, (token) => (token === "null" ? "None" : token));
const lines = (...parts) => parts.filter((part) => part !== false).join("\n");

// The key itself never goes in: code gets pasted into places where a key should not be.
const WRITERS = {
  curl: (url, body, keyed) =>
    lines(
      `curl ${inShell(url)} \\`,
      keyed && '  -H "Authorization: Bearer $GLR_PREDICT_KEY" \\',
      `  -H 'Content-Type: application/json' \\`,
      `  -d ${inShell(json(body, "  "))}`,
    ),
  Python: (url, body, keyed) =>
    lines(
      keyed && "import os",
      "import requests\n",
      "response = requests.post(",
      `    ${JSON.stringify(url)},`,
      keyed && '    headers={"Authorization": "Bearer " + os.environ["GLR_PREDICT_KEY"]},',
      `    json=${inPython(json(body, "    "))},`,
      ")",
      "response.raise_for_status()",
      'print(response.json()["predictions"][0])',
    ),
  JavaScript: (url, body, keyed) =>
    lines(
      `const response = await fetch(${JSON.stringify(url)}, {`,
      '  method: "POST",',
      `  headers: { "Content-Type": "application/json"${keyed ? ", Authorization: `Bearer ${process.env.GLR_PREDICT_KEY}`" : ""} },`,
      `  body: JSON.stringify(${json(body, "  ")}),`,
      "});",
      "const reply = await response.json();",
      "if (!response.ok) throw new Error(reply.detail);",
      "console.log(reply.predictions[0]);",
    ),
};

export function snippets() {
  let [language, body] = ["curl", null];
  const code = h("pre.snippet", { tabindex: 0 });
  const tabs = Object.keys(WRITERS).map((name) => button(name, () => update(body, name)));
  const copyButton = button("Copy", copy, ".primary");

  function update(request, chosen = language) {
    [body, language] = [request, chosen];
    for (const tab of tabs) tab.ariaPressed = tab.textContent === language;
    show(code, WRITERS[language](new URL("predict", location.href).href, body, Boolean(storedKey())));
    show(copyButton, "Copy");
  }

  async function copy() {
    try {
      await navigator.clipboard.writeText(code.textContent);
      show(copyButton, "Copied");
    } catch {
      // Browsers offer the clipboard only over HTTPS and on localhost.
      getSelection().selectAllChildren(code);
      show(copyButton, "Selected: now copy it");
    }
  }

  const header = h("header", {}, h("h2", {}, "Ask from your app"), h(".actions", {}, tabs, copyButton));
  return Object.assign(h(".card", {}, header, code), { update });
}
