// Counts the rows of a scored CSV file a piece at a time, so that the counts are of all of it whatever its size.

const ROWS_SHOWN = 8;
// The service appends estimate, low, high, warnings and error, with the separator of the user's own file.
export const APPENDED = 5;
const HEADER_END = /estimate(.)low\1high\1warnings\1error\r?\n/;

async function* batchesOfRows(blob) {
  const reader = blob.stream().pipeThrough(new TextDecoderStream()).getReader();
  let [text, separator] = ["", null];
  for (let piece; !(piece = await reader.read()).done;) {
    text += piece.value;
    if (!(separator ??= HEADER_END.exec(text)?.[1])) continue;
    const cell = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^"${separator}\\r\\n]*))([${separator}]|\\r?\\n)`, "gy");
    let [rows, row, used] = [[], [], 0];
    for (const { 0: whole, 1: quoted, 2: bare, 3: end, index } of text.matchAll(cell)) {
      row.push(quoted?.replaceAll('""', '"') ?? bare);
      if (end === separator) continue;
      rows.push(row);
      [row, used] = [[], index + whole.length];
    }
    text = text.slice(used);
    yield rows;
  }
}

/** The header, the count of each kind of row, and a few rows, with any that need a look first. */
export async function summarise(blob) {
  const kinds = { refused: [], warned: [], clean: [] };
  const counts = { refused: 0, warned: 0, clean: 0 };
  let [header, index] = [null, 0];
  for await (const rows of batchesOfRows(blob)) {
    header ??= rows.shift();
    for (const cells of rows) {
      const kind = cells.at(-1) ? "refused" : cells.at(-2) ? "warned" : "clean";
      if (counts[kind]++ < ROWS_SHOWN) kinds[kind].push({ index, cells });
      index++;
    }
  }
  return { header, counts, examples: Object.values(kinds).flat().slice(0, ROWS_SHOWN) };
}
