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

// A key's file is read here, into the field that is never sent back. Apple names the file after the key's id.
document.addEventListener("change", async ({ target }) => {
  const [file] = target.matches("[data-key-file]") ? target.files : [];
  if (!file) return;
  const { key, key_id: keyId } = target.form.elements;
  key.value = await file.text();
  if (keyId) keyId.value = file.name.match(/^(?:Auth|Api)Key_([A-Z0-9]+)/)?.[1] ?? keyId.value;
});

if (form) {
  const body = typed();
  const refused = JSON.parse(document.querySelector("#refused")?.dataset.form ?? "{}");
  for (const [name, value] of refused.fields ?? []) if (["link", "brand"].includes(name)) body.append(name, value);
  showLinks(body);

  form.addEventListener("input", ({ target }) => {
    if (!["url", "kind", "brand"].includes(target.name)) return;
    previews.replaceChildren();
    if (target.name !== "brand") showLinks(typed());
    const { url, kind } = form.elements;
    if (/play\.google|appstoreconnect|google_play|app_store_connect/.test(url.value + kind.value)) form.querySelector("#own-app").open = true;
  });

  preview.addEventListener("click", async () => {
    if (!form.reportValidity()) return;
    previews.textContent = "Fetching…";
    preview.disabled = true;
    previews.replaceChildren(...((await part(preview.dataset.url, typed())) ?? failure("The preview")));
    preview.disabled = false;
  });
}
