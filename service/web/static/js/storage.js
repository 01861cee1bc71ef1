/** A JSON value in `sessionStorage`, which is a tab's own, or `localStorage`, which tabs share. */
export function remembered(storage, key) {
  return {
    get: () => JSON.parse(storage.getItem(key)),
    set(value) {
      storage.setItem(key, JSON.stringify(value));
      return value;
    },
  };
}
