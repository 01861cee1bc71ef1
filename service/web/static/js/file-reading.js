// How a file was read, and the choices that change that.

import { h, show } from "./dom.js";
import { counted } from "./format.js";
import { field, fold, options, select } from "./widgets.js";
import { LABELS, namesOption } from "./wording.js";

const AUTOMATIC = ["", "Work it out"];
const CHOICES = {
  encoding: [
    AUTOMATIC,
    ["utf-8", "UTF-8"],
    ["utf-16", "UTF-16"],
    ["cp1252", "Western European"],
    ["cp1250", "Central European"],
    ["cp1251", "Cyrillic"],
    ["cp1254", "Turkish"],
    ["cp932", "Japanese"],
    ["cp949", "Korean"],
    ["gb18030", "Simplified Chinese"],
    ["big5hkscs", "Traditional Chinese"],
  ],
  header: [
    ["", "Names the columns"],
    ["false", "Is a sale like the rest"],
  ],
  date_order: [AUTOMATIC, ["dmy", "Day first"], ["mdy", "Month first"]],
  decimal_mark: [AUTOMATIC, [".", "Point: 1,234.5"], [",", "Comma: 1.234,5"]],
};

/** `offered` names the options of CHOICES that the call takes. A workbook's sheets are always offered. */
export function fileReading(onchange, offered = ["encoding"]) {
  const sheet = field(LABELS.sheet, h("select"));
  const others = offered.map((name) => [name, field(LABELS[name], select(CHOICES[name]))]);
  const fields = others.map(([, each]) => each);
  const [summary, more] = [h(".stack"), fold("How to read the file", h(".fields.wide", {}, fields))];
  const element = h(".stack.reading", { hidden: true, onchange }, sheet, summary, more);

  function reset() {
    for (const { control } of fields) control.value = "";
    showSheets([]);
    show(summary);
    element.hidden = false;
  }

  function showSheets(sheets, chosen) {
    show(sheet.control, options(chosen ? sheets : [["", "Choose…"], ...sheets], chosen));
    sheet.hidden = sheets.length < 2;
  }

  function showRead({ encoding, sheet: chosen, sheets, passed_over: passedOver }) {
    showSheets(sheets, chosen);
    const source = chosen ? `Read the sheet “${chosen}”${sheets.length > 1 ? `, one of ${sheets.length}` : ""}.` : null;
    const lines = passedOver.map(({ line, text }) => h("li", {}, `Line ${line}: ${text}`));
    show(
      summary,
      (source || encoding) && h("small", {}, source ?? `Read as ${encoding} text.`),
      lines.length > 0 &&
        fold(`${counted(lines.length, "line")} passed over as titles, notices or totals`, h("ul", {}, lines)),
    );
  }

  /** After a refusal, brings out the choices that may mend it. */
  function offerHelp({ detail }) {
    show(summary);
    more.open ||= namesOption(detail, offered);
    // Where several sheets would do, the refusal quotes them.
    const rivals = [...(/^The sheets (.*) all hold/.exec(detail)?.[1] ?? "").matchAll(/(['"])(.*?)\1/g)];
    if (rivals.length) showSheets(rivals.map(([, , name]) => name));
  }

  const chosen = () =>
    Object.fromEntries([["sheet", sheet], ...others].map(([name, { control }]) => [name, control.value || null]));
  return Object.assign(element, { reset, showRead, offerHelp, options: chosen });
}
