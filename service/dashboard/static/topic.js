// The two sliders. A frame holds one slice's words at every mood, so only a move through time asks the server.

import { request } from "./page.js";

const part = (id) => document.getElementById(id);
const [panel, cloud, mood, time] = ["topic", "words", "mood", "time"].map(part);
const first = JSON.parse(part("first-frame").textContent);
const frames = new Map([[first.frame.slice, first.frame]]);
const MOTION = { duration: matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 320, easing: "ease-out" };
const MOODS = ["complaint", "mild complaint", "neutral", "mild praise", "praise"];
let frame = first.frame;

const changed = (search, values) => new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(search)), ...values });

async function frameAt(place) {
  const slice = first.slices[place];
  if (!frames.has(slice)) {
    const address = new URL(panel.dataset.frames, location);
    address.searchParams.set("slice", slice);
    const reply = await request(address);
    frames.set(slice, await reply.json());
  }
  return frames.get(slice);
}

/** Words that stay glide to their new places, and new ones fade in. */
function showWords(words) {
  const before = new Map([...cloud.children].map((link) => [link.textContent, link.getBoundingClientRect()]));
  const verdict = mood.value <= -0.5 ? "complaint" : mood.value >= 0.5 ? "praise" : "";
  const least = Math.log(Math.max(words.at(-1)?.[1] ?? 1, 0.001));
  const links = words.map(([word, weight]) => {
    const href = `${frame.word_href}&${new URLSearchParams({ term: word, verdict })}`;
    const link = Object.assign(document.createElement("a"), { href, textContent: word });
    link.style.setProperty("--size", least ? 1 - Math.log(Math.max(weight, 0.001)) / least : 0.5);
    return link;
  });
  // The strongest go in the middle.
  cloud.replaceChildren(...links.filter((_, at) => at % 2).reverse(), ...links.filter((_, at) => at % 2 === 0));
  for (const link of before.size ? links : []) {
    const [from, to] = [before.get(link.textContent), link.getBoundingClientRect()];
    const glide = from && `translate(${from.x - to.x}px, ${from.y - to.y}px) scale(${from.height / to.height})`;
    link.animate(from ? { transform: [glide, "none"], transformOrigin: ["0 0", "0 0"] } : { opacity: [0, 1] }, MOTION);
  }
}

function show() {
  const lean = mood.valueAsNumber;
  const level = Math.round(2 * lean) + 2;
  panel.style.setProperty("--pole", lean < 0 ? "var(--down)" : "var(--up)");
  panel.style.setProperty("--lean", `${100 * Math.sqrt(Math.abs(lean))}%`);
  showWords(frame.words[Math.round(10 * lean) + 10]);
  part("quote").firstElementChild.textContent = frame.quotes[level]?.text ?? "No review has a passage for this mood yet.";
  part("quote").lastElementChild.textContent = frame.quotes[level]?.by ?? "";
  part("share").textContent = frame.share;
  part("when").textContent = time.ariaValueText = frame.when;
  for (const link of document.querySelectorAll("[data-topic]")) {
    link.search = changed(link.search, { slice: frame.slice, mood: mood.value });
    link.lastElementChild.textContent = frame.shares[link.dataset.topic] ?? "";
  }
  const csv = document.querySelector("[download]");
  csv.search = changed(csv.search, { slice: frame.slice, polarity: mood.value });
  part("shown-slice").value = frame.slice;
  mood.ariaValueText = MOODS[level];
  Object.assign(part("reviews"), { textContent: frame.reviews, href: frame.reviews_href });
}

function keepInUrl() {
  history.replaceState(null, "", `?${changed(location.search, { topic: panel.dataset.id, slice: frame.slice, mood: mood.value })}`);
}

const markSlice = () => part("volume").dispatchEvent(new CustomEvent("current", { detail: frame.slice }));

// One request at a time: a quick drag skips the slices that it has passed.
let travelling = false;
async function travel() {
  if (travelling) return;
  travelling = true;
  try {
    while (frame.slice !== first.slices[time.value]) {
      frame = await frameAt(time.value);
      show();
      markSlice();
    }
  } catch {
    time.value = first.slices.indexOf(frame.slice); // the slider must not claim a slice that is not shown
  } finally {
    travelling = false;
  }
  keepInUrl();
}

mood.addEventListener("input", show);
mood.addEventListener("change", keepInUrl);
time.addEventListener("input", travel);
show();
markSlice();

// A long list scrolls by itself, and opens at this topic.
const list = part("all-topics");
list.scrollTop = (list.querySelector("[aria-current]")?.offsetTop ?? 0) - list.clientHeight / 2;
