// Brings a page up to date without touching what the user may be typing in.

const FIELDS = "input:not([type=hidden]), select, textarea";
const SAID_ONCE = "[data-once], #refused"; // a secret or a refusal, which a fresh page lacks

/** Tells a form from the others on its page, whatever has been typed in it. */
function identity(form) {
  const hidden = [...form.querySelectorAll("[type=hidden]")].map(({ name, value }) => [name, value]);
  return JSON.stringify([form.getAttribute("method"), form.getAttribute("action"), hidden, form.querySelector(FIELDS).name]);
}

function formsIn(element) {
  const forms = element.matches("form") ? [element] : [...element.querySelectorAll("form")];
  return forms.filter((form) => form.querySelector(FIELDS)).map(identity);
}

/** A form with fields stays as it is, and is never moved: that would drop the focus, an open list or half a syllable. */
export function merge(shown, fresh) {
  let next = shown.firstChild;
  const removeUpTo = (node) => {
    while (next !== node) {
      const gone = next;
      next = gone.nextSibling;
      if (!gone.matches?.(SAID_ONCE)) gone.remove();
    }
  };
  const old = [...shown.children];
  for (const node of [...fresh.childNodes]) {
    const forms = node instanceof Element ? formsIn(node) : [];
    const holdsTheSame = (each) => each.tagName === node.tagName && formsIn(each).some((form) => forms.includes(form));
    const isTheSame = (each) => each.isEqualNode(node) || (each.id === "status" && node.id === "status"); // page.js holds it
    const place = old.findIndex(forms.length ? holdsTheSame : isTheSame);
    if (place < 0) {
      shown.insertBefore(node, next);
      continue;
    }
    const kept = old.splice(0, place + 1).pop();
    removeUpTo(kept);
    next = kept.nextSibling;
    if (kept.matches("form") || kept.isEqualNode(node)) continue;
    for (const name of kept.getAttributeNames()) if (name !== "open" && !node.hasAttribute(name)) kept.removeAttribute(name);
    for (const { name, value } of node.attributes) kept.setAttribute(name, value);
    merge(kept, node);
  }
  removeUpTo(null);
}

/** Start the scripts that the page has gained, and start again those that draw from its data. */
export async function startScripts(page) {
  const hasData = document.querySelector("main script[type='application/json']");
  const running = [...document.scripts].map((script) => script.getAttribute("src"));
  for (const script of page.head.querySelectorAll("script[src]:not([src='/static/page.js'])")) {
    const [src, isModule] = [script.getAttribute("src"), script.type === "module"];
    if (running.includes(src) && !(isModule && hasData)) continue;
    // A module runs once for each address.
    const added = Object.assign(document.createElement("script"), { type: script.type, src: running.includes(src) ? `${src}?${Date.now()}` : src });
    await new Promise((resolve) => document.head.append(Object.assign(added, { onload: resolve, onerror: resolve })));
  }
}
