// The dashboard's own addresses. They are after the #, so ids never reach a proxy's log.

import { withQuery } from "./api.js";

const to = (page, id, query) => withQuery(`#/${page}/${encodeURIComponent(id)}`, query);

export const links = {
  category: ({ category, language }) => to("categories", category, { language }),
  lexicon: ({ category, language }, version) => to("lexicons", category, { language, version }),
  product: ({ product_id }, query) => to("products", product_id, query),
  user: (id) => to("users", id),
};

export function currentPlace() {
  const [address, query] = location.hash.slice(2).split("?");
  const [page, id = ""] = address.split("/");
  return { page, id: decodeURIComponent(id), ...Object.fromEntries(new URLSearchParams(query)) };
}

/** Draw the present page again, with fresh numbers. */
export const reload = () => window.dispatchEvent(new Event("reload"));
