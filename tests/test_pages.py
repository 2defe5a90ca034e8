"""Both pages in Chromium, on a phone's screen."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from served import echoing_models, jpeg, serving
from test_studies import make_study

from limner.web.photo_routes import photo_app
from limner.web.study_routes import study_app

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
expect.set_options(timeout=20_000)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        arguments = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
        arguments.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=arguments)
        page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert faults == []
        browser.close()


def test_a_photo_by_keyboard(page):
    with serving(photo_app("open-sesame", echoing_models())) as address:
        page.on("filechooser", lambda _: None)  # early, or a key press can beat Playwright's interception
        page.goto(f"{address}/#token=open-sesame")
        page.keyboard.press("Tab")
        expect(page.get_by_text("Choose a photo")).to_be_focused()
        with page.expect_file_chooser() as chooser:
            page.keyboard.press("Enter")
        chooser.value.set_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": jpeg()})
        expect(page.locator("dd")).to_have_text([f"40 wide in {lang}." for lang in ("en", "de", "fr")])
        page.get_by_label("subject").first.fill("<b>egret</b>")
        page.keyboard.press("Enter")
        expect(page.locator("#poem")).to_contain_text("A free about <b>egret</b>")
        page.get_by_label("Free").press("ArrowRight")
        expect(page.locator("#poem")).to_contain_text("A haiku about")
        with page.expect_download() as download:
            page.get_by_text("Save card").press("Enter")
        assert download.value.suggested_filename == "a.jpg.card.jpg"
        page.get_by_label("An English caption").fill("Look at the bat!")
        page.keyboard.press("Enter")
        expect(page.locator("mark")).to_have_text("Fledermaus")
        expect(page.locator("#decided")).to_contain_text("a flying mammal")


def test_a_photo_is_dropped_pasted_or_shot(page):
    send = """([kind, bytes]) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], "a.jpg"));
        const [Kind, key] = kind === "drop" ? [DragEvent, "dataTransfer"] : [ClipboardEvent, "clipboardData"];
        document.dispatchEvent(new Kind(kind, { [key]: data }));
    }"""
    with serving(photo_app(models=echoing_models())) as address:
        page.goto(address)
        for kind, width in (("drop", 50), ("paste", 60)):
            page.evaluate(send, [kind, list(jpeg(width))])
            expect(page.locator("#poem")).to_contain_text(f"{width} wide")
        page.get_by_text("Take one").click()
        expect(page.locator("video")).to_have_js_property("videoWidth", 1920)
        page.get_by_text("Take the photo").click()
        expect(page.locator("#poem")).to_contain_text("960 wide")  # decoded at half its size
        expect(page.locator("dd")).to_have_count(3)  # the last request, which needs the server still up


@pytest.mark.parametrize(
    ("task", "systems", "expected"),
    [
        ("compare", ["one"], [{"relevance": 10, "coherence": 10, "imaginativeness": 10, "overall": 10}]),
        ("turing", ["human", "gan"], 1),
        ("describe", ["source", "reference"], "Ein Hund"),
    ],
)
def test_a_rater_answers_and_resumes(page, tmp_path, task, systems, expected):
    study = make_study(tmp_path, task, systems, per_rater=2)
    with serving(study_app(study)) as address:
        for answered, code in enumerate(("Ada", " ada")):
            page.goto(address)
            page.get_by_label("Your rater code").fill(code)
            page.keyboard.press("Enter")
            expect(page.locator("#count")).to_have_text(f"{answered} answered")
            for choice in page.locator("[value='10'], [name=choice][value='1']").all():
                choice.check()
            if task == "describe":
                page.get_by_label("Your sentence").fill("Ein Hund")
            page.get_by_text("Send and go on").click()
            expect(page.locator("#count")).not_to_have_text(f"{answered} answered")
        expect(page.get_by_text("Thank you")).to_be_visible()
    assert [answer.given for answer in study.answers()] == [expected] * 2
