"""Takes the README's picture of the playground, with a short conversation and the model's own answers.

    python -m benchmarks.picture runs/demo

The sentences suit a model of `examples/assistant`. It needs Chromium on the PATH.
"""

import argparse
import shutil
import sys
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.answers.sides import Side
from benchmarks.load import serving

VALUES = "room: Den, Attic, Nursery"
SENTENCES = ("switch on the attic lights", "set an alarm for weekdays", "quarter to seven am")
WIDTH, SCALE = 1200, 1.5


def converse(page: Page, values: str, sentences: list[str]) -> list[str]:
    """Prints each turn, and gives what the model decided in each."""
    page.click("#names summary")
    page.fill("#values", values)
    for count, sentence in enumerate(sentences, 1):
        page.fill("#utterance", sentence)
        page.press("#utterance", "Enter")
        expect(page.locator(".turn")).to_have_count(count, timeout=60_000)
        print(page.locator(".turn").last.inner_text(), end="\n\n")
    page.wait_for_selector("#results:not(.busy)")
    return page.locator(".reply b").all_inner_texts()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument(
        "--say", nargs="+", default=SENTENCES, help="a name, a call so far, and its follow-up"
    )
    parser.add_argument("--values", default=VALUES, help="as they are typed into the page")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "playground.png")
    options = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("chromium is not on the PATH")
    with serving(Side([options.model]), workers=1) as (port,), sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page(
            viewport={"width": WIDTH, "height": 2000}, device_scale_factor=SCALE, reduced_motion="reduce"
        )
        page.goto(f"http://127.0.0.1:{port}")
        decisions = converse(page, options.values, options.say)
        if "It asks" not in decisions or {decisions[0], decisions[-1]} != {"It acts"}:
            sys.exit("the model should act, ask and then act, so no picture was taken: try others with --say")
        page.locator("#utterance").blur()
        page.mouse.move(0, 0)
        bottom = page.evaluate("Math.max(...[talk, why].map(each => each.getBoundingClientRect().bottom))")
        page.screenshot(path=options.out, clip={"x": 0, "y": 0, "width": WIDTH, "height": bottom + 13})
    print(f"wrote {options.out}")


if __name__ == "__main__":
    main()
