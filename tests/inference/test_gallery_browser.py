"""The gallery in Chromium, opened from its file with the network off."""

import json
import shutil
from collections import Counter

import cv2
import pytest
from dark_spots import BENIGN, MALIGNANT, DarkSpots, spotted

from mmbus.cli.main import main
from mmbus.io.images import write_png
from mmbus.report.gallery import Gallery

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
ODD_NAME = "<img src=x onerror=alert(1)> & '#%41 <!--<script>.png"
pytestmark = pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gallery")
    scans = {"a.png": [], "b.png": [BENIGN], ODD_NAME: [BENIGN], "d.png": [MALIGNANT, BENIGN]}
    for seed, (name, centres) in enumerate(scans.items()):
        write_png(folder / "scans" / name, spotted(seed, *centres))
    video = cv2.VideoWriter(
        str(folder / "scans/sweep.avi"), cv2.VideoWriter.fourcc(*"FFV1"), 20, (122, 96), False
    )
    for frame in range(10):
        video.write(spotted(frame, *[(40 + frame, 26)] * (frame > 2))[:96, :122].copy())
    video.release()
    (folder / "scans/cut.png").write_bytes(b"\x89PNG")
    (folder / "scans/<b>notes.txt").write_text("text")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit, match=r"cut\.png"):
        patch.setattr("mmbus.inference.predictor._open", DarkSpots)
        patch.chdir(folder)
        main(["predict", "scans", "--out", "out", "--min-score", "0.3"])
    return folder / "out"


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(offline=True), []
    for event in ("pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda sent: sent.url.startswith("file:") or faults.append(sent.url))
    yield page
    page.close()
    assert not faults


def names(page):
    return [name.removeprefix("scans/") for name in page.locator(".tile .name").all_text_contents()]


def enlarged(page):
    image = page.locator("#viewer img")
    assert image.evaluate("image => image.decode().then(() => image.naturalWidth)")
    return image.get_attribute("src")


def test_working_through_the_findings(page, folder):
    page.goto((folder / "gallery.html").as_uri())
    assert "score of 0.3" in page.inner_text("#thresholds") and "0.4" in page.inner_text(
        "#thresholds"
    )
    assert "cut.png" in page.inner_text("#failed") and "<b>notes.txt" in page.text_content(
        "#skipped"
    )
    listed = names(page)
    assert [set(listed[:2]), set(listed[2:4])] == [{"d.png", "sweep.avi"}, {"b.png", ODD_NAME}]
    assert listed[4:] == ["a.png"]

    page.select_option("#result", "benign")
    page.select_option("#order", "name")
    assert names(page) == [ODD_NAME, "b.png"]
    page.locator(".tile").first.click()
    assert enlarged(page).startswith("overlays/")
    page.keyboard.press("ArrowRight")
    assert enlarged(page) == "overlays/b.jpg"
    page.keyboard.press("o")
    assert enlarged(page) == "previews/b.jpg"
    for key in ("o", "Escape"):
        page.keyboard.press(key)
    assert not page.is_visible("#viewer")

    page.select_option("#result", "")
    page.locator(".tile").first.focus()
    page.keyboard.type("/SWEEP\n\n")
    assert names(page) == ["sweep.avi"] and page.is_visible("#player")
    assert page.locator("#viewer rect").count() == 1
    page.keyboard.press("Space")
    page.wait_for_function("document.querySelector('#frame').textContent === 'Frame 1'")
    page.keyboard.press("1")
    (track,) = json.loads((folder / "predictions.json").read_text())["loops"][0]["tracks"]
    assert page.inner_text("#frame") == f"Frame {track['key_frame']}"
    page.locator("#position").fill("8")
    page.keyboard.press(".")
    assert enlarged(page) == "previews/sweep_frame0009.jpg"
    assert page.get_attribute("#viewer rect", "x") == f"{track['boxes'][-1]['box'][0]:.0f}"
    page.keyboard.press(".")
    assert page.inner_text("#frame") == "Frame 0" and not page.locator("#viewer rect").count()


def test_five_thousand_scans_open_in_two_seconds(page, folder):
    images = json.loads((folder / "predictions.json").read_text())["images"]
    image = next(each for each in images if each["source"] == "scans/d.png")
    many = [image | {"source": f"{number}.png"} for number in range(5000)]
    Gallery(lambda: many, list, ["model"], Counter(malignant=5000)).write(folder / "many.html")
    clock = page.context.new_cdp_session(page)
    clock.send("Performance.enable", {"timeDomain": "threadTicks"})  # other programs don't count
    page.goto((folder / "many.html").as_uri())
    assert page.inner_text("#count") == "1–120 of 5000"
    metrics = {
        each["name"]: each["value"] for each in clock.send("Performance.getMetrics")["metrics"]
    }
    assert 0 < metrics["TaskDuration"] < 2
    page.keyboard.press("End")
    assert page.inner_text(":focus .name") == "4999.png"
