"""The page of `spirvana opt --report`, as a reader has it in Chromium. `.ci/report-in-browser` runs this."""

import io
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

ROOT = Path(__file__).parents[2]
LIT = (ROOT / "examples/lit.frag").read_text()
WIDTH = 1200
PHONE_WIDTH = 400
# How many functions the large shader has.
STEPS = 400


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """A tab that must load one file and nothing else, and log no complaint."""
    tab = browser.new_page(viewport={"width": WIDTH, "height": 900})
    loaded: list[str] = []
    complaints: list[str] = []
    tab.on("request", lambda request: loaded.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    yield tab
    tab.close()
    assert len(loaded) == 1
    assert complaints == []


def open_report(page: Page, folder: Path, source: str) -> None:
    (folder / "lit.frag").write_text(source)
    subprocess.run(["glslangValidator", "-V", "-g", "lit.frag", "-o", "lit.spv"], cwd=folder, check=True)
    optimize = [os.environ["SPIRVANA"], "opt", "-O3", "--strip-debug", "lit.spv", "-o", "out.spv"]
    subprocess.run([*optimize, "--report", "lit.html"], cwd=folder, check=True)
    page.goto((folder / "lit.html").as_uri())


def large_shader() -> str:
    """A long chain of functions, of which one is far costlier than the others."""
    lines = ["#version 450", "layout(location = 0) in vec4 color;", "layout(location = 0) out vec4 result;"]
    for step in range(STEPS):
        value = "pow(sin(x), exp(cos(x)))" if step == STEPS - 2 else f"x * x + {step}.5"
        lines += [f"vec4 step{step}(vec4 x)", "{", f"    return {value};", "}"]
    lines += ["void main() {", "    vec4 x = color;"]
    lines += [f"    x = step{step}(x);" for step in range(STEPS)]
    return "\n".join([*lines, "    result = x;", "}"])


def row(page: Page, source: str) -> Locator:
    return page.locator(".line", has=page.locator("code", has_text=source))


def assert_is_sound(page: Page) -> None:
    """Every link leads somewhere, and nothing sticks out sideways, even on a phone."""
    dead_links = "[...document.links].map(a => a.hash.slice(1)).filter(id => !document.getElementById(id))"
    assert page.evaluate(dead_links) == []
    for width in (WIDTH, PHONE_WIDTH):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_result_stands_beside_the_source(page: Page, tmp_path: Path) -> None:
    open_report(page, tmp_path, LIT)
    line = row(page, "normalize(normal)")
    expect(line.locator(".result")).to_contain_text("%facing = OpExtInst %v3float %glsl Normalize")
    source = line.locator("code").bounding_box()
    result = line.locator(".result").bounding_box()
    assert source
    assert result
    assert source["y"] == result["y"]
    assert source["x"] + source["width"] < result["x"]

    expect(row(page, "fog.rgb")).to_contain_text("no code left")
    expect(row(page, "[[unroll]]").locator(".remark")).to_contain_text("loop not unrolled")
    expect(page.locator(".card", has_text="Texture")).to_contain_text("2 → 1")
    assert_is_sound(page)


def test_what_is_folded_opens_at_a_click(page: Page, tmp_path: Path) -> None:
    open_report(page, tmp_path, LIT)
    for summary, hidden in [
        (".fold > summary", ".fold code:has-text('struct Light')"),
        (".result summary", ".result details p"),
        (".active > summary", ".active del"),
        ("details.idle > summary", "details.idle li"),
        ("#flow summary", "#flow svg"),
    ]:
        expect(page.locator(hidden).first).to_be_hidden()
        page.locator(summary).first.click()
        expect(page.locator(hidden).first).to_be_visible()
    expect(page.locator(".preview").first).to_be_hidden()
    assert_is_sound(page)


def test_a_large_shader_leads_to_its_costliest_line(page: Page, tmp_path: Path) -> None:
    open_report(page, tmp_path, large_shader())
    line = row(page, "pow(sin(x)")
    expect(line).not_to_be_in_viewport()
    page.locator(".costly a").first.click()
    expect(line).to_be_in_viewport()
    # The menu stays at the top, and must not cover the line.
    line.click(trial=True)
    page.locator("nav a", has_text="Passes").click()
    expect(page.locator("#passes h2")).to_be_in_viewport()
    assert_is_sound(page)


def test_markup_in_the_source_is_shown_as_text(page: Page, tmp_path: Path) -> None:
    markup = "</code><img src=missing.png><script>console.log('ran')</script>"
    open_report(page, tmp_path, LIT.replace("normalize(normal);", f"normalize(normal); // {markup}"))
    expect(row(page, "normalize(normal)")).to_contain_text(markup)
    expect(page.locator("img, script")).to_have_count(0)


def test_the_colours_follow_a_dark_system(page: Page, tmp_path: Path) -> None:
    open_report(page, tmp_path, LIT)
    colours = "() => { const style = getComputedStyle(document.body); return [style.color, style.backgroundColor] }"

    def is_text_lighter() -> bool:
        text, background = (sum(map(int, colour[4:-1].split(","))) for colour in page.evaluate(colours))
        return text > background

    assert not is_text_lighter()
    page.emulate_media(color_scheme="dark")
    assert is_text_lighter()


@pytest.mark.skipif("UPDATE_EXPECT" not in os.environ, reason="it writes to the manual")
def test_take_the_picture_for_the_manual(page: Page, tmp_path: Path) -> None:
    open_report(page, tmp_path, LIT)
    passes = page.locator("#passes").bounding_box()
    assert passes
    page.set_viewport_size({"width": WIDTH, "height": int(passes["y"])})
    # With a palette it has a third of the size.
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, colors=128).save(ROOT / "docs/report.png", optimize=True)
