// Every change of files or options is tried as a dry run. Only the Import button stores.

import { followStatus, pause, refresh, request } from "./page.js";

const form = document.querySelector("#upload");
const report = document.querySelector("#report");
const uploads = document.querySelector("#uploads");
const picker = form?.querySelector("[type=file]");
let latest = 0;

async function send({ dryRun }) {
  const turn = ++latest;
  const body = new FormData();
  for (const file of picker.files) body.append("file", file);
  const query = new URLSearchParams([...new FormData(form), ["dry_run", dryRun]]);
  report.ariaBusy = true;
  if (!report.firstChild) report.textContent = "Reading the files…";
  try {
    const reply = await request(`${form.action}?${query}`, { method: "POST", body, headers: { "X-CSRF-Token": form.dataset.csrf } });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (turn !== latest) return;
    const focused = document.activeElement;
    report.replaceChildren(...(page.querySelector("main") ?? page.body).children);
    if (!focused.isConnected) (form.elements[focused.id || focused.name] ?? picker).focus();
  } catch {
    report.textContent = "The files could not be sent. Choose them again.";
  } finally {
    report.ariaBusy = turn !== latest;
  }
}

async function store(button) {
  button.disabled = true;
  const sending = send({ dryRun: false }).then(() => true);
  while (!(await Promise.race([sending, pause()]))) await refresh(uploads, uploads.dataset.url);
  await refresh(uploads, uploads.dataset.url);
  if (!report.querySelector("[data-stored]")) return;
  picker.value = "";
  followStatus();
}

function tryNewFiles() {
  report.replaceChildren(); // the last files' brand and columns must not carry over
  if (picker.files.length) send({ dryRun: true });
}

if (form) {
  form.addEventListener("change", ({ target }) => (target === picker ? tryNewFiles() : send({ dryRun: true })));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("click", ({ target }) => target.id === "store" && store(target));
  for (const type of ["dragover", "dragleave", "drop"]) {
    picker.parentElement.addEventListener(type, (event) => {
      event.preventDefault();
      picker.parentElement.classList.toggle("over", type === "dragover");
      if (type !== "drop") return;
      picker.files = event.dataTransfer.files;
      tryNewFiles();
    });
  }
}
