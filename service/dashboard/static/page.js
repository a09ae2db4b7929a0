// What any page may need: following a market's work, printing, and asking before a removal.

import "./forms.js";
import { merge, startScripts } from "./merge.js";

const [POLL_MS, SLOWEST_POLL_MS] = [1500, 15000];
const status = document.querySelector("#status");

export const pause = (ms = POLL_MS) => new Promise((resolve) => setTimeout(resolve, ms));

/** Fetch from this server. If the sign-in has ended, the page reloads into the sign-in form. */
export async function request(url, options) {
  const reply = await fetch(url, options);
  if (reply.redirected) location.reload();
  return reply;
}

/** Return what the server has rendered, and so escaped. A poll that fails returns nothing, as the next may get through. */
async function poll(url) {
  const reply = await fetch(url).catch(() => null);
  if (reply?.ok && !reply.redirected) return new DOMParser().parseFromString(await reply.text(), "text/html");
}

export async function refresh(element, url) {
  const fragment = await poll(url);
  if (fragment) merge(element, fragment.body);
}

let updating = Promise.resolve();

/** One at a time, or a second would start the charts while the first still loads their library. */
const updateInPlace = (address) => (updating = updating.catch(() => {}).then(() => update(address)));

async function update(address = location.href) {
  const page = await poll(address);
  const [shown, fresh] = [document, page].map((each) => each?.querySelector("main"));
  if (!fresh) return false;
  merge(shown, fresh);
  document.title = page.title;
  await startScripts(page);
  return true;
}

export async function followStatus() {
  do {
    await refresh(status, status.firstElementChild.dataset.url);
    if (status.firstElementChild.dataset.state !== "working") break;
    await pause();
  } while (true);
  if (document.querySelector("[data-reload-when-done]") && (await updateInPlace())) return followWaiting();
  const notice = Object.assign(document.createElement("p"), { className: "notice" });
  const link = Object.assign(document.createElement("a"), { href: location.href, textContent: "Reload" });
  notice.append("The results are up to date. ", document.querySelector("#upload") ? "" : link);
  status.append(notice);
}

let isWaiting = false;

/** A page with `data-reload-soon` waits for something other than the market's results. */
async function followWaiting() {
  if (isWaiting) return;
  isWaiting = true;
  for (let ms = POLL_MS; document.querySelector("[data-reload-soon]"); ms = Math.min(1.1 * ms, SLOWEST_POLL_MS)) {
    await pause(ms);
    if (!document.hidden) await updateInPlace();
  }
  isWaiting = false;
}

if (status?.firstElementChild.dataset.state === "working") followStatus();
followWaiting();

// A page whose texts or history take long to go through shows its figures first.
const whole = document.querySelector("[data-whole-page]");
if (whole) addEventListener("load", () => updateInPlace(whole.href));

document.addEventListener("click", (event) => {
  const { print, confirm } = event.target.dataset;
  if (print !== undefined) window.print();
  if (confirm && !window.confirm(confirm)) event.preventDefault();
});

// A period or a product that was chosen for one brand or slice seldom fits another.
document.addEventListener("change", ({ target }) => {
  if (!["brand", "slice"].includes(target.name)) return;
  for (const control of target.form?.querySelectorAll("[data-depends] :is(select, input)") ?? []) control.value = "";
});
