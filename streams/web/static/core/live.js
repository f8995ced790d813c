// One stream of tagged reviews for the whole tab. EventSource cannot send a token, so it is fetched.

import { request } from "./api.js";

const RETRY_MS = 2000;
/** As many as the feed shows, so that a burst fills it. */
export const MOST_A_TICK = 12;

/** Fires "connected", "disconnected", and the server's "review" and "alert" with their `detail`. */
export const live = new EventTarget();

const fire = (name, detail) => live.dispatchEvent(new CustomEvent(name, { detail }));

export const sleep = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** Listen to the server's events for as long as the tab lives, and reconnect after any break. */
export async function stayConnected() {
  for (;;) {
    // Browsers allow six connections to a host, so a tab that is out of sight closes its own.
    const seen = new AbortController();
    const { signal } = seen;
    document.addEventListener("visibilitychange", () => seen.abort(), { signal });
    if (!document.hidden) await listen(signal).catch(() => {});
    seen.abort();
    fire("disconnected");
    await sleep(RETRY_MS);
  }
}

async function listen(signal) {
  const reply = await request("GET", "events", { most: MOST_A_TICK }, { signal });
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  fire("connected");
  let unread = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const events = (unread + part.value).split("\n\n");
    unread = events.pop();
    for (const event of events) {
      const [, name, data] = /^event: (\w+)\ndata: (.*)$/s.exec(event) ?? [];
      if (name) fire(name, JSON.parse(data));
    }
  }
}

/** Call `work` every so often while the page is in sight, until `signal` aborts. */
export function every(milliseconds, signal, work) {
  const tick = async () => {
    if (signal.aborted) return;
    if (!document.hidden) await work().catch(() => {}); // The sidebar shows a lost connection.
    setTimeout(tick, milliseconds);
  };
  setTimeout(tick, milliseconds);
}
