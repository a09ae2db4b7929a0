"""Point at a chart's items with the real mouse, and read what goes onto a slide."""

import json

_PLACE = """([id, series, value]) => {
    const canvas = document.querySelector(`#${id} .canvas`);
    canvas.scrollIntoView({block: "center"});
    const [x, y] = echarts.getInstanceByDom(canvas).convertToPixel({seriesIndex: series}, value);
    const box = canvas.getBoundingClientRect();
    return [box.x + x, box.y + y];
}"""

# A picture's pixels cannot be read as text.
_WATCH_THE_PEN = """() => {
    const pen = CanvasRenderingContext2D.prototype, {fillText, fill} = pen;
    window.drawn = {texts: [], sizes: [], fills: []};
    pen.fillText = function (text, ...rest) {
        drawn.texts.push(text);
        drawn.sizes.push(this.font.match(/([0-9.]+)px/)[1] * this.getTransform().a);
        fillText.call(this, text, ...rest);
    };
    pen.fill = function (...given) { drawn.fills.push(this.fillStyle); fill.apply(this, given) };
}"""


def saved_slide(page, figure="main"):
    page.evaluate(_WATCH_THE_PEN)
    with page.expect_download() as saved:
        page.locator(figure).get_by_role("button", name="Save as a slide").first.click()
    drawn = page.evaluate("drawn")
    return drawn | {"words": " ".join(drawn["texts"]), "png": saved.value.path().read_bytes()}


def data_of(page, chart):
    return json.loads(page.locator(f"#{chart} script").text_content())


def hover(page, chart, value, series=0):
    page.mouse.move(*page.evaluate(_PLACE, [chart, series, value]), steps=2)
    tip = page.locator(f"#{chart} .tip")
    tip.wait_for()
    return tip.inner_text()


def click(page):
    with page.expect_navigation():
        page.mouse.down()
        page.mouse.up()
