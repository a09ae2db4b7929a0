"""Point at a chart's items with the real mouse."""

import json

_PLACE = """([id, series, value]) => {
    const canvas = document.querySelector(`#${id} .canvas`);
    canvas.scrollIntoView({block: "center"});
    const [x, y] = echarts.getInstanceByDom(canvas).convertToPixel({seriesIndex: series}, value);
    const box = canvas.getBoundingClientRect();
    return [box.x + x, box.y + y];
}"""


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
