// Draws the charts that charts.py and the views describe. Users' text reaches the page only as text nodes or on canvas.

import { SCALE, colour, saveSlide } from "./pictures.js";

const SYMBOLS = ["circle", "rect", "diamond", "roundRect"];
const MOST_BANDS = 3;
const MARKS = { score: "triangle", surge: "diamond", topic: "circle" };
const PAPER_WIDTH = 860;
const ZOOM = 1.4; // on a slide, so that the smallest words are of 16 points

function tooltip({ data }) {
  const [title, ...lines] = data?.tip ?? [];
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const box = Object.assign(element("div", ""), { className: "tip" });
  box.append(element("strong", title), ...lines.map((line) => element("div", line)));
  return box;
}

function axis(settings, label = {}) {
  return {
    axisTick: { show: false },
    axisLine: { lineStyle: { color: colour("line") } },
    splitLine: { lineStyle: { color: colour("line"), opacity: 0.6 } },
    axisLabel: { color: colour("muted"), hideOverlap: true, ...label },
    ...settings,
  };
}

function band(brand, at, color, opacity) {
  const common = { type: "line", name: brand.name, stack: `band ${at}`, stackStrategy: "all", silent: true, symbol: "none", z: 1 };
  const hidden = { lineStyle: { opacity: 0 }, emphasis: { disabled: true } };
  return [
    { ...common, ...hidden, data: brand.points.map((point) => point?.low ?? null) },
    { ...common, ...hidden, data: brand.points.map((point) => point && point.high - point.low), areaStyle: { color, opacity } },
  ];
}

/** Near an edge, its label turns inward. */
function mark(alert, value, across) {
  const label = { position: alert.direction === "down" ? "bottom" : "top", align: across < 0.15 ? "left" : across > 0.85 ? "right" : "center" };
  return { ...alert, value, label, symbol: MARKS[alert.kind], symbolRotate: alert.direction === "down" ? 180 : 0 };
}

function brandLines(brand, at, chart) {
  const palette = colour("brands").split(", ");
  const isExtra = at >= palette.length; // more colours could not be told apart, and a tooltip names each line
  const color = isExtra ? colour("grey") : palette[at];
  const { points, name, ours } = brand;
  const line = {
    type: "line", name, color, z: ours ? 4 : isExtra ? 2 : 3, symbol: SYMBOLS[at % SYMBOLS.length],
    symbolSize: points.length > 80 || isExtra ? 4 : 7, showAllSymbol: true,
  };
  const faint = chart.series.some((other) => other.ours) && !ours;
  const width = ours ? 3.5 : faint || isExtra ? 1.25 : 2;
  const hollow = { itemStyle: { color: colour("card"), borderColor: color, borderWidth: 2 } };
  const alerts = points.flatMap((point, x) =>
    point?.alert ? [mark(point.alert, [x, point.value], x / (points.length - 1 || 1))] : [],
  );
  const label = { show: ours, formatter: ({ name }) => shortened(name), color: colour("ink"), backgroundColor: colour("card"), padding: [2, 4], borderRadius: 4 };
  const hasBand = chart.limits && (ours || chart.series.length <= MOST_BANDS);
  return [
    { ...line, data: points.map((point) => (point?.provisional ? null : point)), lineStyle: { width } },
    {
      ...line,
      lineStyle: { width, type: "dashed" },
      data: points.map((point, x) =>
        point?.provisional ? { ...point, ...hollow } : point && points[x + 1]?.provisional ? { value: point.value, symbol: "none" } : null,
      ),
    },
    { type: "scatter", name, data: alerts, symbolSize: ours ? 16 : 11, z: 5, label, labelLayout: { hideOverlap: true }, itemStyle: { color, opacity: 1, borderColor: colour("ink"), borderWidth: 1.5 } },
    ...(hasBand ? band(brand, at, color, faint ? 0.06 : 0.14) : []),
  ];
}

const named = (chart) => chart.series.slice(0, colour("brands").split(", ").length).map((brand) => brand.name);
const shortened = (name) => (name.length > 30 ? `${name.slice(0, 29)}…` : name);

function legendRows(names, width) {
  let [rows, used] = [1, 0];
  for (const size of names.map((name) => 44 + 7 * shortened(name).length)) {
    [rows, used] = used && used + size > width ? [rows + 1, size] : [rows, used + size];
  }
  return rows;
}

/** Fit the axis to the lines. A thin slice's band can span the whole scale, and would flatten them. */
function around({ series, limits: [lowest, highest] }) {
  const values = series.flatMap(({ points }) => points.filter(Boolean).map(({ value }) => value));
  const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [lowest, highest];
  const interval = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20].find((step) => high - low <= 4 * step) ?? 50;
  const tick = (steps) => Number((steps * interval).toFixed(1));
  return { interval, min: Math.max(lowest, tick(Math.floor(low / interval - 0.5))), max: Math.min(highest, tick(Math.ceil(high / interval + 0.5))) };
}

const KINDS = {
  lines: (chart, width) => ({
    grid: { left: 4, right: 24, top: 20 + 24 * legendRows(named(chart), width), bottom: 4, containLabel: true },
    legend: { top: 0, left: 0, data: named(chart), textStyle: { color: colour("ink") }, formatter: shortened },
    xAxis: axis({ type: "category", data: chart.labels }, { margin: 14 }),
    yAxis: chart.ranks
      ? axis({ type: "value", inverse: true, min: 1, minInterval: 1 })
      : chart.rates ? axis({ type: "value" }, { formatter: "{value}%" })
      : axis({ type: "value", ...around(chart) }),
    series: chart.series.flatMap((brand, at) => brandLines(brand, at, chart)),
  }),

  waterfall({ bars, isSlide }, width) {
    let reached = 0;
    const starts = bars.map((bar, at) => (at === bars.length - 1 ? 0 : (reached += bar.size) - bar.size));
    const fill = (bar, at) => colour(at === bars.length - 1 ? "muted" : bar.size < 0 ? "down-fill" : "up-fill");
    const stacked = { type: "bar", stack: "all", stackStrategy: "all", barCategoryGap: "35%", barMaxWidth: 44 };
    const names = Math.min(isSlide ? width / 2 : width / 3, 8 * Math.max(...bars.map((bar) => bar.name.length)));
    return {
      grid: { left: 4, right: 52, top: 4, bottom: 4, containLabel: true },
      xAxis: axis({ type: "value", splitNumber: isSlide || width < 500 ? 2 : 5 }),
      yAxis: axis(
        { type: "category", inverse: true, data: bars.map((bar) => bar.name), axisLine: { lineStyle: { color: colour("muted") } } },
        { color: colour("ink"), fontSize: 13, lineHeight: 16, interval: 0, hideOverlap: false, width: names, overflow: isSlide || (width < 500 && bars.length > 5) ? "truncate" : "break" },
      ),
      series: [
        { ...stacked, silent: true, color: "transparent", data: bars.map((bar, at) => Math.min(starts[at], starts[at] + bar.size)) },
        {
          ...stacked,
          barMinHeight: 2,
          label: { show: true, position: "right", color: colour("ink"), backgroundColor: colour("card"), formatter: ({ data }) => data.figure },
          data: bars.map((bar, at) => ({ ...bar, value: Math.abs(bar.size), itemStyle: { color: fill(bar, at), borderRadius: 3 } })),
        },
      ],
    };
  },

  volume: ({ bars, current }) => ({
    grid: { left: 4, right: 24, top: 8, bottom: 4, containLabel: true },
    xAxis: axis({ type: "category", data: bars.map((bar) => bar.name) }),
    yAxis: axis({ type: "value", splitNumber: 2 }, { formatter: (share) => `${Math.round(100 * share)}%` }),
    series: {
      type: "bar",
      data: bars.map((bar) => ({ ...bar, value: bar.share, itemStyle: { color: colour(bar.slice === current ? "ink" : "up-fill") } })),
    },
  }),
};

function draw(instance, chart) {
  instance.setOption({
    animation: false,
    textStyle: { fontFamily: getComputedStyle(document.body).fontFamily },
    tooltip: { formatter: tooltip, confine: true, backgroundColor: colour("card"), textStyle: { color: colour("ink") } },
    ...KINDS[chart.kind](chart, instance.getWidth()),
  });
}

function drawOnSlide(chart, pen, width, height) {
  const size = { width: Math.round(width / ZOOM), height: Math.round(height / ZOOM), devicePixelRatio: SCALE * ZOOM };
  const instance = echarts.init(document.createElement("div"), null, size);
  draw(instance, { ...chart, isSlide: true, current: null }); // a slide has no slider to explain the marked bar
  pen.drawImage(instance.renderToCanvas({ pixelRatio: SCALE * ZOOM }), 0, 0, width, height);
  instance.dispose();
}

for (const figure of document.querySelectorAll(".chart")) {
  const chart = JSON.parse(figure.querySelector("script").textContent);
  const canvas = figure.querySelector(".canvas");
  const instance = echarts.init(canvas, null, { devicePixelRatio: Math.max(devicePixelRatio, 2) }); // sharp in print too
  const redraw = () => draw(instance, chart);
  let paper = null;
  const fit = () => (instance.resize(paper ?? { width: "auto", height: "auto" }), redraw());
  redraw();
  instance.on("click", ({ data }) => data?.href && location.assign(data.href));
  figure.querySelector("button").addEventListener("click", () => saveSlide(figure, (...room) => drawOnSlide(chart, ...room)));
  figure.addEventListener("current", ({ detail }) => Object.assign(chart, { current: detail }) && redraw());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  addEventListener("beforeprint", () => ((paper = { width: PAPER_WIDTH, height: instance.getHeight() }), fit()));
  matchMedia("print").addEventListener("change", fit); // only now have the colours changed
  addEventListener("afterprint", () => ((paper = null), fit()));
  addEventListener("resize", fit);
}
