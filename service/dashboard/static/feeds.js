// Gives each pasted link its own brand, and shows a preview under the form, which keeps what was typed, its key too.

import { request } from "./page.js";

const form = document.querySelector("#new-feeds");
const [links, previews, add, preview] = ["#links", "#previews", "#add", "#preview"].map((id) => form?.querySelector(id));
const typed = () => new URLSearchParams(new FormData(form));

async function part(url, body) {
  const reply = await request(url, { method: "POST", body }).catch(() => null);
  if (reply?.ok) return [...new DOMParser().parseFromString(await reply.text(), "text/html").body.children];
}

const failure = (what) => [`${what} failed. Reload the page and try again.`];
let latest;

/** Nothing can be added until the brand of each link is shown. */
async function showLinks(body) {
  latest = body;
  add.disabled = links.inert = true;
  const rows = await part(links.dataset.url, body);
  if (latest !== body) return;
  links.replaceChildren(...(rows ?? failure("Reading the links")));
  links.inert = false;
  add.disabled = !rows;
}

if (form) {
  const body = typed();
  const refused = JSON.parse(document.querySelector("#refused")?.dataset.form ?? "{}");
  for (const [name, value] of refused.fields ?? []) if (["link", "brand"].includes(name)) body.append(name, value);
  showLinks(body);

  form.addEventListener("input", ({ target }) => {
    if (!["url", "kind", "brand"].includes(target.name)) return;
    previews.replaceChildren();
    if (target.name !== "brand") showLinks(typed());
  });

  preview.addEventListener("click", async () => {
    if (!form.reportValidity()) return;
    previews.textContent = "Fetching…";
    preview.disabled = true;
    previews.replaceChildren(...((await part(preview.dataset.url, typed())) ?? failure("The preview")));
    preview.disabled = false;
  });
}
