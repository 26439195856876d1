import json

import pytest
from playwright.sync_api import expect

QUESTION = "list every lake in avon"
MARKUP = "<img src=x onerror=alert(1)>"
QUERIES = [f"SELECT '{MARKUP}' FROM \"{MARKUP}\"", "SELECT name, price FROM item", "SELECT ("]

expect.set_options(timeout=30_000)


@pytest.fixture
def visit(page, serve):
    """Opens a model's playground. A breach of the page's policy, or a request elsewhere, fails the test."""
    strays = []

    def visit(model, token=None):
        address = str(serve(model, token).base_url)
        page.on("request", lambda request: request.url.startswith(address) or strays.append(request.url))
        page.on("console", lambda message: "Security Policy" in message.text and strays.append(message.text))
        response = page.goto(address)
        expect(page.locator("#token" if token else "#utterance")).to_be_focused()
        return response

    yield visit
    assert not strays


def ask(page, utterance, pasted=None, database=None):
    if pasted:
        page.locator("#own").evaluate("own => own.open = true")
        page.fill("#pasted", pasted)
    if database:
        page.fill("#database", database)
    page.fill("#utterance", utterance)
    page.press("#utterance", "Enter")


def programs(page):
    return page.locator(".candidate code")


def number(text):
    return float(text.replace("−", "-"))


def test_it_shows_what_the_api_gives(page, visit, toy_model):
    assert "default-src 'none'" in visit(toy_model).headers["content-security-policy"]
    ask(page, QUESTION)
    parsed = toy_model.parse(QUESTION)
    expect(programs(page)).to_have_text(parsed.programs)
    expect(page.locator(".chance strong")).to_have_text(f"{parsed.confidence:.0%}")
    tree = toy_model.context.language.parse(parsed[0].program)
    expect(page.locator(".tree > li > .node")).to_have_text(tree.constructor)
    assert "avon" in page.locator(".tree .token").all_inner_texts()
    alignments = toy_model.alignments(QUESTION, parsed[0].program)
    assert {"attention", "matching"} <= set(alignments)
    for name, (rows, columns, weights) in alignments.items():
        table = page.get_by_role("region", name=name.title()).locator("table")
        assert table.locator("th").all_text_contents() == columns + rows
        shares = table.locator("tbody td").evaluate_all(
            "all => all.map(c => +c.style.getPropertyValue('--share'))"
        )
        assert shares == pytest.approx([weight for row in weights for weight in row], abs=1e-4)

    page.locator(".candidate").last.click()
    *gaps, total = map(number, page.locator(".gaps .number").all_inner_texts())
    assert total == pytest.approx(parsed[-1].rerank_score - parsed[0].rerank_score, abs=0.006)
    assert sum(gaps) == pytest.approx(total, abs=0.03)


@pytest.mark.parametrize("motion", ["no-preference", "reduce"])
def test_candidates_move_from_the_given_order(page, visit, sql_model, motion):
    page.emulate_media(reduced_motion=motion)
    page.add_init_script(
        "Element.prototype.animate = function (frames) { this.dataset.from = frames.transform[0] }"
    )
    visit(sql_model)
    ask(page, "names and prices", "\n".join(QUERIES[:2]), "shop")
    expect(programs(page)).to_have_text(QUERIES[1::-1])
    expect(page.locator(".move")).to_have_text(["▲ 1", "▼ 1"])
    rising = page.locator(".candidate").evaluate_all("all => all.map(row => row.dataset.from?.includes('-'))")
    assert rising == ([None, None] if motion == "reduce" else [False, True])


def test_markup_stays_text(page, visit, sql_model, toy_model):
    visit(sql_model)
    ask(page, MARKUP, json.dumps(QUERIES), MARKUP)
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)
    ask(page, MARKUP, database="shop")
    expect(page.locator(".rows td")).to_have_text(["tea", "3", MARKUP, str(2**53 + 1), "null", "5"])
    expect(page.locator(".rival")).to_have_text(QUERIES[0])
    assert not page.locator("main img").count()
    programs(page).filter(has_text=MARKUP).click()
    expect(page.locator("#answer .fault")).to_contain_text(f"no such table: {MARKUP}")
    expect(page.locator(".syntax")).to_contain_text(MARKUP)
    assert not page.locator("main img").count()


def test_markup_in_the_utterance_stays_text_in_the_heat_maps(page, visit, toy_model):
    visit(toy_model)
    ask(page, MARKUP, "( area <b>x</b> )")
    expect(page.locator(".heat thead").first).to_have_text(MARKUP.replace(" ", ""))
    expect(page.locator(".tree .token").last).to_have_text("<b>x</b>")
    assert not page.locator("main img, main b").count()


def test_the_keyboard_alone_unlocks_asks_and_explores(page, visit, sql_model):
    visit(sql_model, token="sesame")
    keyboard = page.keyboard
    keyboard.type("wrong\n")
    expect(page.get_by_role("alert")).to_contain_text("token is wrong")
    keyboard.type("sesame\n")
    expect(page.locator("#utterance")).to_be_focused()
    for text, tabs in [("names and prices", 1), ("shop", 3), ("\n".join(QUERIES[:0:-1]), 0)]:
        keyboard.insert_text(text)
        for _ in range(tabs):
            keyboard.press("Tab")
    keyboard.press("Control+Enter")
    expect(programs(page)).to_have_text(QUERIES[1:])
    keyboard.press("Tab")
    keyboard.press("ArrowLeft")
    expect(programs(page)).to_have_text(QUERIES[:0:-1])
    keyboard.press("Tab")
    keyboard.press("ArrowUp")
    expect(page.locator(".syntax")).to_contain_text("has no tree")


def test_at_phone_width_nothing_spills_and_dark_is_followed(page, visit, toy_model):
    page.set_viewport_size({"width": 320, "height": 640})
    visit(toy_model)
    wide = "( and " + " ".join(f"( lake {'x' * 60}{number} )" for number in range(6)) + " )"
    ask(page, QUESTION + " please" * 30, f"{wide}\n{wide[:-1]}( road a ) )")
    expect(page.locator(".heat").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    colours = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2


def test_a_refusal_takes_the_place_of_the_last_result(page, visit, toy_model):
    visit(toy_model)
    ask(page, QUESTION)
    expect(page.locator(".tree")).to_be_visible()
    ask(page, " ")
    expect(page.get_by_role("alert")).to_have_text("the utterance is empty")
    expect(page.locator("#results")).to_be_hidden()
