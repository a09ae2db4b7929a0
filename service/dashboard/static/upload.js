// Every change of files or options is tried as a dry run. Only the Import button stores.

import { followStatus, pause, refresh, request } from "./page.js";

const part = (id) => document.getElementById(id);
const [form, report, summary, details, uploads] = ["upload", "report", "summary", "details", "uploads"].map(part);
const picker = form?.querySelector("[type=file]");
let latest = 0;

/** The typed options are never replaced, since the user may be typing the next. */
function show(page) {
  const { outcome } = page.querySelector("main").dataset;
  const focused = document.activeElement;
  summary.replaceChildren(...page.querySelector("main").children);
  details.replaceChildren(...(page.querySelector("aside")?.children ?? []));
  part("store").hidden = outcome !== "ready";
  part("options").hidden = outcome === "stored";
  if (!focused.isConnected) part(focused.id)?.focus();
  return outcome;
}

async function send({ dryRun }) {
  const turn = ++latest;
  const body = new FormData();
  for (const file of picker.files) body.append("file", file);
  const query = new URLSearchParams([...new FormData(form), ["dry_run", dryRun]]);
  report.ariaBusy = true;
  try {
    const reply = await request(`${form.action}?${query}`, { method: "POST", body, headers: { "X-CSRF-Token": form.dataset.csrf } });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (turn === latest) return show(page);
  } catch {
    summary.textContent = "The files could not be sent. Choose them again.";
  } finally {
    if (turn === latest) report.ariaBusy = false;
  }
}

async function store() {
  const sending = send({ dryRun: false });
  report.disabled = picker.disabled = true;
  while (!(await Promise.race([sending.then(() => true), pause()]))) await refresh(uploads, uploads.dataset.url);
  report.disabled = picker.disabled = false;
  await refresh(uploads, uploads.dataset.url);
  if ((await sending) !== "stored") return;
  form.reset();
  followStatus();
}

function tryNewFiles() {
  // The last files' brand and columns must not carry over.
  for (const field of report.elements) field.value = "";
  details.replaceChildren();
  summary.textContent = "Reading the files…";
  part("store").hidden = true;
  report.hidden = !picker.files.length;
  if (picker.files.length) send({ dryRun: true });
}

if (form) {
  form.addEventListener("change", ({ target }) => (target === picker ? tryNewFiles() : send({ dryRun: true })));
  form.addEventListener("submit", (event) => event.preventDefault());
  part("store").addEventListener("click", store);
  for (const type of ["dragover", "dragleave", "drop"]) {
    picker.parentElement.addEventListener(type, (event) => {
      event.preventDefault();
      picker.parentElement.classList.toggle("over", type === "dragover");
      if (type !== "drop" || picker.disabled) return;
      picker.files = event.dataTransfer.files;
      tryNewFiles();
    });
  }
}
