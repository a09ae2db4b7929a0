// What any page may need: following a market's work, printing, and asking before a removal.

const POLL_MS = 1500;
const status = document.querySelector("#status");

export const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));

/** Fetch from this server. If the sign-in has ended, the page reloads into the sign-in form. */
export async function request(url, options) {
  const reply = await fetch(url, options);
  if (reply.redirected) location.reload();
  return reply;
}

/** Show a fragment that the server has rendered, and so escaped. */
export async function refresh(element, url) {
  const reply = await request(url).catch(() => null); // the next poll may get through
  if (reply?.ok && !reply.redirected) element.innerHTML = await reply.text();
}

export async function followStatus() {
  do {
    await refresh(status, status.firstElementChild.dataset.url);
    if (status.firstElementChild.dataset.state !== "working") break;
    await pause();
  } while (true);
  if (document.querySelector("[data-reload-when-done]")) return location.reload();
  const notice = Object.assign(document.createElement("p"), { className: "notice" });
  const link = Object.assign(document.createElement("a"), { href: location.href, textContent: "Reload" });
  notice.append("The results are up to date. ", document.querySelector("#upload") ? "" : link);
  status.append(notice);
}

if (status?.firstElementChild.dataset.state === "working") followStatus();
if (document.querySelector("[data-reload-soon]")) pause().then(() => location.reload());

document.addEventListener("click", (event) => {
  const { print, confirm } = event.target.dataset;
  if (print !== undefined) window.print();
  if (confirm && !window.confirm(confirm)) event.preventDefault();
});

// A period or a product that was chosen for one brand or slice seldom fits another.
document.addEventListener("change", ({ target }) => {
  if (!["brand", "slice"].includes(target.name)) return;
  for (const control of target.form.querySelectorAll("[data-depends] :is(select, input)")) control.value = "";
});
