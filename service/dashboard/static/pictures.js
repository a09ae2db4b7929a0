// Saves a figure as a slide: its conclusion as the title, and under that what is shown, and of which market.

// A slide of 16:9 measures 960 by 540 points, so sizes here are those that its audience sees.
export const SCALE = 2;
const [WIDTH, HEIGHT, MARGIN] = [960, 540, 36];
const TITLE_SIZES = [30, 26, 22];

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
export const font = (size, weight = 400) => `${weight} ${size}px system-ui, sans-serif`;
export const wordsOf = (element) => element.textContent.replace(/\s+/g, " ").trim();

/** Break a text into lines, and cut it short after `most`. A word that is too long, as in a script without spaces, is broken too. */
export function wrapped(pen, text, width, most = Infinity) {
  const fits = (line) => pen.measureText(line.trimEnd()).width <= width;
  const lines = [""];
  for (const piece of text.split(/(?<= )/).flatMap((word) => (fits(word) ? [word] : [...word]))) {
    lines.push(...(fits(lines.at(-1) + piece) ? [lines.pop() + piece] : [piece]));
  }
  return lines.slice(0, most).map((line, at) => line.trimEnd() + (at === most - 1 && lines.length > most ? "…" : ""));
}

/** `draw(pen, width, height)` fills the room that the words leave. */
export function saveSlide(figure, draw) {
  const pen = Object.assign(document.createElement("canvas"), { width: SCALE * WIDTH, height: SCALE * HEIGHT }).getContext("2d");
  pen.scale(SCALE, SCALE);
  Object.assign(pen, { fillStyle: colour("card"), textBaseline: "middle" }).fillRect(0, 0, WIDTH, HEIGHT);
  const market = wordsOf(document.querySelector(".market-name"));
  const { conclusion, caption } = figure.dataset;
  const width = WIDTH - 2 * MARGIN;
  let top = 0.7 * MARGIN;
  const write = (text, size, weight, ink, most) => {
    Object.assign(pen, { font: font(size, weight), fillStyle: colour(ink) });
    for (const line of wrapped(pen, text, width, most)) pen.fillText(line, MARGIN, (top += 1.25 * size) - 0.625 * size);
    top += 6;
  };
  const takesTwoLines = (size) => wrapped(Object.assign(pen, { font: font(size, 700) }), conclusion, width).length <= 2;
  write(conclusion, TITLE_SIZES.find(takesTwoLines) ?? TITLE_SIZES.at(-1), 700, "ink", 3);
  write(`${market}: ${caption}`, 16, 400, "muted", 2);
  pen.translate(MARGIN, top + 6);
  draw(pen, width, Math.floor(HEIGHT - top - 0.8 * MARGIN));
  const name = [...`${market} - ${conclusion}`].slice(0, 120).join("");
  Object.assign(document.createElement("a"), { href: pen.canvas.toDataURL(), download: `${name}.png` }).click();
}
