// Each file has a card with its own choices, and every change is tried as a dry run. Only the Import button stores.

import { followStatus, pause, refresh, request } from "./page.js";

const [upload, list, storeRow, finished, uploads, template] = ["upload", "files", "store", "finished", "uploads", "file"].map((id) =>
  document.getElementById(id),
);
const picker = upload?.querySelector("[type=file]");
const storeButton = storeRow?.firstElementChild;
let cards = [];
let unsent = 0; // of the files that are being imported

class Card {
  outcome = "reading";
  #latest = 0;

  /** With `table`, it stands for that one of an archive's files or a workbook's sheets. */
  constructor(file, table = "") {
    [this.file, this.table] = [file, table];
    this.form = template.content.firstElementChild.cloneNode(true);
    this.form.querySelector("legend").textContent = table ? `${file.name}: ${table}` : file.name;
    this.form.addEventListener("submit", (event) => event.preventDefault());
    this.form.addEventListener("change", () => this.send(this.choices));
    this.part("share").firstElementChild.addEventListener("click", () => this.#share());
    this.part("remove").firstElementChild.addEventListener("click", () => this.replaceWith([]));
    this.part("summary").addEventListener("click", ({ target }) => target.dataset.tables && this.#split(JSON.parse(target.dataset.tables)));
  }

  part(name) {
    return this.form.querySelector(`[data-part=${name}]`);
  }

  get choices() {
    return [...new FormData(this.form)];
  }

  async send(choices, { dryRun = true } = {}) {
    const turn = ++this.#latest;
    const body = new FormData();
    body.append("file", this.file);
    const query = new URLSearchParams([...choices, ["table", this.table], ["dry_run", dryRun]]);
    this.form.ariaBusy = true;
    const page = await request(`${upload.dataset.url}?${query}`, { method: "POST", body, headers: { "X-CSRF-Token": upload.dataset.csrf } })
      .then(async (reply) => new DOMParser().parseFromString(await reply.text(), "text/html"))
      .catch(() => null);
    if (turn !== this.#latest) return;
    this.form.ariaBusy = false;
    if (page?.querySelector("main")) this.#show(page);
    else [this.outcome, this.part("summary").textContent] = ["refused", "The file could not be sent. Choose it again."];
    showButtons();
  }

  /** Keep it as it is until its turn to be stored. A dry run that is under way no longer counts. */
  hold() {
    this.#latest++;
    this.outcome = "storing";
    this.form.firstElementChild.disabled = true;
  }

  /** The typed options are never replaced, since the user may be typing the next. */
  #show(page) {
    const [main, recalled, columns, preview] = ["main", "#recalled", "#columns", "#preview"].map((each) => page.querySelector(each));
    this.outcome = main.dataset.outcome;
    this.part("summary").replaceChildren(...main.children);
    this.part("preview").replaceChildren(...(preview?.children ?? []));
    this.part("choices").hidden = this.part("remove").hidden = this.outcome === "stored";
    if (recalled) {
      Object.assign(this.part("recalled"), { hidden: false, textContent: recalled.textContent });
      this.#fill(Object.entries(JSON.parse(recalled.dataset.options)));
    }
    // A mistyped option stops the file from being read. The columns that were chosen then stay.
    if (!columns) return;
    const selects = () => [...this.part("columns").querySelectorAll("select")];
    const label = (select) => select.parentElement.firstChild.textContent;
    const focused = selects().find((select) => select === document.activeElement);
    this.part("columns").replaceChildren(...columns.children);
    if (focused) selects().find((select) => label(select) === label(focused))?.focus();
  }

  #fill(choices) {
    for (const [name, value] of choices) if (name !== "column") this.form.elements[name].value = value;
  }

  replaceWith(others) {
    cards.splice(cards.indexOf(this), 1, ...others);
    this.form.replaceWith(...others.map((card) => card.form));
    begin(others);
  }

  #split(tables) {
    this.replaceWith(tables.map((table) => new Card(this.file, table)));
  }

  #share() {
    for (const card of cards.filter((card) => card !== this && !["storing", "stored"].includes(card.outcome))) {
      card.#fill(this.choices);
      card.part("recalled").hidden = true;
      card.outcome = "reading"; // it cannot be imported until it shows what these choices make of it
      card.send(this.choices);
    }
    showButtons();
  }
}

const withOutcome = (outcome) => cards.filter((card) => card.outcome === outcome);
const countOpen = () => cards.length - withOutcome("stored").length;

function showButtons() {
  const [ready, open] = [withOutcome("ready").length, countOpen()];
  const offer = open === 1 ? "Import" : `Import ${ready < open ? `${ready} of ` : ""}${open} files`;
  list.hidden = !cards.length;
  storeRow.hidden = !ready && !unsent;
  storeButton.disabled = unsent > 0;
  storeButton.textContent = unsent ? `Importing, with ${unsent} to go. Keep this page open` : offer;
  finished.hidden = !cards.length || open > 0;
  for (const card of cards) card.part("share").hidden = open < 2;
}

/** One after another, so that each file is held against those before it. */
async function store() {
  const chosen = withOutcome("ready").map((card) => [card, card.choices]);
  for (const [card] of chosen) card.hold();
  for (const [at, [card, choices]] of chosen.entries()) {
    unsent = chosen.length - at;
    showButtons();
    const sending = card.send(choices, { dryRun: false }).then(() => true);
    while (!(await Promise.race([sending, pause()]))) await refresh(uploads, uploads.dataset.url);
    card.form.firstElementChild.disabled = false;
  }
  unsent = 0;
  showButtons();
  await refresh(uploads, uploads.dataset.url);
  if (withOutcome("stored").length) followStatus();
}

function begin(fresh) {
  showButtons();
  for (const card of fresh) card.send([["recall", true]]);
}

function addFiles(files) {
  const fresh = [...files].map((file) => new Card(file));
  if (!fresh.length) return;
  picker.value = ""; // so that the same file can be chosen again
  if (!unsent) for (const card of withOutcome("stored")) card.replaceWith([]);
  cards.push(...fresh);
  list.append(...fresh.map((card) => card.form));
  begin(fresh);
}

if (upload) {
  picker.addEventListener("change", () => addFiles(picker.files));
  // Only this page has the files that are not yet stored.
  addEventListener("beforeunload", (event) => countOpen() && event.preventDefault());
  storeButton.addEventListener("click", store);
  for (const type of ["dragover", "dragleave", "drop"]) {
    picker.parentElement.addEventListener(type, (event) => {
      event.preventDefault();
      picker.parentElement.classList.toggle("over", type === "dragover");
      if (type === "drop") addFiles(event.dataTransfer.files);
    });
  }
}
