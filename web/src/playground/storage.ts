import type { Storage } from "@graphiql/toolkit";

const EDITOR_KEYS = new Set(["tabState", "query", "variables", "headers"].map((name) => `graphiql:${name}`));

/**
 * Forgets the editors, so that every load opens the tour with the server's present tokens and ids.
 * The history holds tokens too, so it lasts no longer than the browser tab.
 */
export const storage: Storage = {
  getItem: (key) => sessionStorage.getItem(key),
  setItem: (key, value) => {
    if (!EDITOR_KEYS.has(key)) sessionStorage.setItem(key, value);
  },
  removeItem: (key) => sessionStorage.removeItem(key),
  clear: () => sessionStorage.clear(),
  get length() {
    return sessionStorage.length;
  },
};
