// Draws the part of the heat map's table that is marked for a slide.

import { colour, font, saveSlide, wordsOf, wrapped } from "./pictures.js";

const [WIDEST_NAME, HEADER, TALLEST, SIZE, PADDING] = [290, 46, 56, 18, 4];
const MARKS = { behind: " ▼", ahead: " ▲" };

function drawCell(pen, cell, [left, top, width, height]) {
  const { backgroundColor, color } = getComputedStyle(cell);
  const [figure, [shade]] = [cell.querySelector("strong"), cell.className.split("-")];
  pen.beginPath();
  pen.roundRect(left + 2, top + 2, width - 4, height - 4, 6);
  Object.assign(pen, { fillStyle: backgroundColor, strokeStyle: colour("line") }).fill();
  if (shade === "level") pen.stroke();
  Object.assign(pen, { fillStyle: figure ? color : colour("ink"), textAlign: left ? "center" : "left" });
  pen.font = font(top ? SIZE : SIZE - 2, shade in MARKS || shade === "ours" ? 700 : 400);
  const lines = wrapped(pen, wordsOf(figure ?? cell) + (MARKS[shade] ?? ""), width - 2 * PADDING, Math.floor(height / (SIZE + 2)));
  lines.forEach((line, at) => pen.fillText(line, left && left + width / 2, top + height / 2 + (SIZE + 2) * (at - (lines.length - 1) / 2)));
}

const figure = document.querySelector("#heat-map");

function draw(pen, width, height) {
  const rows = figure.querySelector("table").querySelectorAll("tr[data-slide]");
  const brands = Number(figure.dataset.brands);
  pen.font = font(SIZE);
  const names = Math.min(WIDEST_NAME, 24 + Math.max(...[...rows].map(({ cells }) => pen.measureText(wordsOf(cells[0])).width)));
  const [column, tall] = [(width - names) / brands, Math.min(TALLEST, (height - HEADER) / (rows.length - 1))];
  rows.forEach(({ cells }, row) => {
    const [top, rowHeight] = row ? [HEADER + (row - 1) * tall, tall] : [0, HEADER];
    [...cells].slice(0, brands + 1).forEach((cell, at) => {
      drawCell(pen, cell, at ? [names + (at - 1) * column, top, column, rowHeight] : [0, top, names, rowHeight]);
    });
  });
}

figure?.querySelector("button").addEventListener("click", () => saveSlide(figure, draw));
