// Saves a figure as a picture that can stand alone: its heading, the market and its description go above it.

export const SCALE = 2;
const MARGIN = 20;

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
export const font = (size, weight = 400) => `${weight} ${size}px system-ui, sans-serif`;
export const wordsOf = (element) => element.textContent.replace(/\s+/g, " ").trim();

/** Return a pen on a new sheet. Sizes are in CSS pixels. */
export function sheet(width, height) {
  const pen = Object.assign(document.createElement("canvas"), { width: SCALE * width, height: SCALE * height }).getContext("2d");
  pen.scale(SCALE, SCALE);
  Object.assign(pen, { fillStyle: colour("card"), textBaseline: "middle" }).fillRect(0, 0, width, height);
  return pen;
}

/** Break a text into lines. A word that is too long, as in a script without spaces, is broken too. */
export function wrapped(text, inFont, width) {
  const pen = Object.assign(sheet(1, 1), { font: inFont });
  const fits = (line) => pen.measureText(line.trimEnd()).width <= width;
  const lines = [""];
  for (const piece of text.split(/(?<= )/).flatMap((word) => (fits(word) ? [word] : [...word]))) {
    lines.push(...(fits(lines.at(-1) + piece) ? [lines.pop() + piece] : [piece]));
  }
  return lines.map((line) => line.trimEnd());
}

/** `period` is for a figure whose own words do not give it. */
export function savePicture(figure, drawn, period) {
  const [width, height] = [drawn.width / SCALE, drawn.height / SCALE];
  const market = wordsOf(document.querySelector(".market-name"));
  const title = [wordsOf(figure.querySelector("figcaption :is(h2, h3)")), period].filter(Boolean).join(", ");
  const lines = [
    [title, font(17, 600), "ink", 24],
    [`${market}. ${wordsOf(figure.querySelector("figcaption p"))}`, font(13), "muted", 19],
  ].flatMap(([text, ...style]) => wrapped(text, style[0], width).map((line) => [line, ...style]));
  const pen = sheet(width + 2 * MARGIN, lines.reduce((sum, line) => sum + line[3], height + 2.5 * MARGIN));
  let top = MARGIN;
  for (const [text, inFont, ink, lineHeight] of lines) {
    Object.assign(pen, { font: inFont, fillStyle: colour(ink) }).fillText(text, MARGIN, top + lineHeight / 2);
    top += lineHeight;
  }
  pen.drawImage(drawn, MARGIN, top + MARGIN / 2, width, height);
  const name = [...`${market} - ${title}`].slice(0, 120).join("");
  Object.assign(document.createElement("a"), { href: pen.canvas.toDataURL(), download: `${name}.png` }).click();
}
