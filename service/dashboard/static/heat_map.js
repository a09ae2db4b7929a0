// Draws the heat map's table as a picture, whole, however little of it the screen shows.

import { colour, font, savePicture, sheet, wordsOf, wrapped } from "./pictures.js";

const [NAMES, NARROWEST, LEAST_WIDTH, LINE, PADDING] = [240, 104, 900, 17, 5];
const MARKS = { behind: " ▼", ahead: " ▲" };

/** Return a cell's lines of text, each with its font. */
function linesOf(cell, width) {
  const [figure, sizes] = [cell.querySelector("a strong"), cell.querySelector("a small")];
  if (figure) {
    const [shade] = cell.className.split("-");
    return [[wordsOf(figure) + (MARKS[shade] ?? ""), font(14, shade === "thin" ? 400 : 700)], [wordsOf(sizes), font(11)]];
  }
  const inFont = font(13, cell.matches(".ours, .group th") ? 700 : 400);
  return wrapped(wordsOf(cell), inFont, width - 2 * PADDING).map((line) => [line, inFont]);
}

function drawCell(pen, cell, lines, [left, top, width, height]) {
  const { backgroundColor, color } = getComputedStyle(cell);
  pen.beginPath();
  pen.roundRect(left + 1, top + 1, width - 2, height - 2, 5);
  Object.assign(pen, { fillStyle: backgroundColor, strokeStyle: colour("line") }).fill();
  if (cell.matches(".level")) pen.stroke();
  Object.assign(pen, { fillStyle: color, textAlign: left ? "center" : "left" });
  lines.forEach(([text, inFont], at) => {
    pen.font = inFont;
    pen.fillText(text, left && left + width / 2, top + height / 2 + LINE * (at - (lines.length - 1) / 2));
  });
}

function draw(table) {
  const brands = table.rows[0].cells.length - 1;
  const column = Math.max(NARROWEST, Math.floor((LEAST_WIDTH - NAMES) / brands));
  const widthOf = (at) => (at ? column : NAMES);
  const rows = [...table.rows].map(({ cells }) => {
    const lines = [...cells].map((cell, at) => linesOf(cell, widthOf(at)));
    return { cells, lines, height: 2 * PADDING + LINE * Math.max(...lines.map((each) => each.length)) };
  });
  const pen = sheet(NAMES + brands * column, rows.reduce((sum, row) => sum + row.height, 0));
  let top = 0;
  for (const { cells, lines, height } of rows) {
    lines.forEach((each, at) => drawCell(pen, cells[at], each, [at && NAMES + (at - 1) * column, top, widthOf(at), height]));
    top += height;
  }
  return pen.canvas;
}

const figure = document.querySelector("#heat-map");
figure?.querySelector("button").addEventListener("click", () => savePicture(figure, draw(figure.querySelector("table"))));
