// Calls to the server. The token stays in this tab, and travels only in a header.

export const access = { role: "read", demo: false };
export const canWrite = () => access.role === "full";

export const hasToken = () => Boolean(sessionStorage.getItem("token"));

export function setToken(token) {
  sessionStorage.setItem("token", token ?? "");
}

/** A template tag for paths. A space keeps the browser from resolving the ids "." and "..". */
export function path(parts, ...ids) {
  const encoded = ids.map((id) => encodeURIComponent(/^\.\.?$/.test(id) ? ` ${id}` : id));
  return String.raw(parts, ...encoded);
}

/** An array repeats its parameter, and an empty value is left out. */
export function withQuery(address, query = {}) {
  const given = Object.entries(query)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value || value === 0);
  return given.length ? `${address}?${new URLSearchParams(given)}` : address;
}

export async function request(method, address, query, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const reply = await fetch(withQuery(`v1/${address}`, query), {
    method,
    headers,
    ...options,
  }).catch(() => Promise.reject(new Error("The server cannot be reached. Is it still running?")));
  if (reply.ok) return reply;
  if (reply.status === 401) dispatchEvent(new Event("unauthorised"));
  const { detail } = await reply.json().catch(() => ({ detail: `Error ${reply.status}.` }));
  throw Object.assign(new Error(detail), { status: reply.status });
}

export async function get(address, query, signal) {
  return (await request("GET", address, query, { signal })).json();
}

/** Save a reply as a file. A plain link could not send the token. */
export async function download(address, query, name) {
  const href = URL.createObjectURL(await (await request("GET", address, query)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export async function send(method, address, content, query) {
  const body = content instanceof Blob ? content : JSON.stringify(content);
  return (await request(method, address, query, { body })).json();
}

/** A scope is { category, language }, or a product_id that those two may narrow. */
export function getFor(scope, what, query = {}) {
  const subject = scope.product_id
    ? path`products/${scope.product_id}`
    : path`categories/${scope.category}`;
  const category = scope.product_id && scope.category;
  return get(`${subject}/${what}`, { category, language: scope.language, ...query });
}
