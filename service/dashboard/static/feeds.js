// Shows a preview under the form, which keeps what was typed, its key too.

import { request } from "./page.js";

const form = document.querySelector("#new-feeds");
const button = form?.querySelector("button[data-url]");

button?.addEventListener("click", async () => {
  if (!form.reportValidity()) return;
  const [previews, body] = [form.querySelector("#previews"), new URLSearchParams(new FormData(form))];
  previews.textContent = "Fetching…";
  button.disabled = true;
  const reply = await request(button.dataset.url, { method: "POST", body }).catch(() => null);
  if (reply?.ok) previews.replaceChildren(...new DOMParser().parseFromString(await reply.text(), "text/html").body.children);
  else previews.textContent = "The preview failed. Reload the page and try again.";
  button.disabled = false;
});
