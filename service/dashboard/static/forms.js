// What every form does: it is sent once, and comes back filled in if it is refused.

const sent = new Set();

// The second click of a double click may land on the next page, where the same spot can undo the first.
function ignoreSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("button, [download]")) return;
  event.preventDefault();
  event.stopPropagation();
}
document.addEventListener("click", ignoreSecondClick, { capture: true });

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (sent.has(form)) event.preventDefault();
  sent.add(form);
  form.ariaBusy = true;
});

function allowSending() {
  for (const form of sent) form.ariaBusy = null;
  sent.clear();
}
addEventListener("pageshow", allowSending);
addEventListener("keydown", ({ key }) => key === "Escape" && allowSending()); // it stops the browser's request

// A field named "action" or "method" hides the form's property, so the attributes are read.
const pathOf = (address) => decodeURIComponent(new URL(address ?? "", location).pathname);

function isTheForm(form, { method, path }, typed) {
  const buttons = [...form.querySelectorAll("[formaction]")].map((button) => button.getAttribute("formaction"));
  const hidden = [...form.querySelectorAll("[type=hidden]")].filter(({ name }) => typed.has(name));
  return (
    (form.getAttribute("method") ?? "get") === method &&
    [form.getAttribute("action"), ...buttons].map(pathOf).includes(path) &&
    (method === "get" || hidden.every(({ name, value }) => typed.getAll(name).includes(value)))
  );
}

function refill(form, typed, method) {
  const given = new Map([...typed.keys()].map((name) => [name, typed.getAll(name)]));
  for (const field of form.querySelectorAll("input:not([type=hidden], [type=file], [type=password]), select, textarea")) {
    const values = given.get(field.name) ?? [];
    if (["checkbox", "radio"].includes(field.type)) field.checked = values.includes(field.value);
    else if (field.options) {
      const wanted = values.length || method === "post" ? values : [""];
      if (![...field.options].some(({ value }) => wanted.includes(value))) continue;
      for (const option of field.options) option.selected = wanted.includes(option.value);
    } else field.value = values.shift() ?? "";
  }
}

function showRefusal(notice) {
  const refused = JSON.parse(notice.dataset.form);
  const typed = new URLSearchParams(refused.fields);
  const known = (form) => [...form.querySelectorAll("[name]")].filter(({ name }) => typed.has(name)).length;
  const [form] = [...document.querySelectorAll("main form")]
    .filter((each) => isTheForm(each, refused, typed))
    .sort((one, other) => known(other) - known(one));
  if (!form) return;
  refill(form, typed, refused.method);
  for (let folded = form.closest("details"); folded; folded = folded.parentElement.closest("details")) folded.open = true;
  if (refused.method === "post") form.closest("main > *").before(notice);
  notice.scrollIntoView({ block: "nearest" });
}

// A page that answers a form takes the address of the page with the form, so that a reload sends nothing again.
const notice = document.querySelector("#refused");
if (notice) {
  history.replaceState(null, "", notice.dataset.address);
  showRefusal(notice);
} else if (document.querySelector("#posted")) {
  history.replaceState(null, "", document.referrer.startsWith(`${location.origin}/`) ? document.referrer : location.href);
}
