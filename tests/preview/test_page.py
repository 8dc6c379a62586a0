"""The page, in a real browser that can reach no host."""

import os
import shutil

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.ui import Select, WebDriverWait
from support import make_scan, refused, run, write_scans
from training.runs import train

import fractaldb_gen

NAME = "</script><b>$a$ &amp; <img src=x onerror='document.title=1'>"
FLAGS = [
    *("--headless", "--window-size=900,500", "--use-angle=swiftshader"),
    *("--enable-unsafe-swiftshader", "--no-first-run", "--disable-quic", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Page:
    def __init__(self, browser):
        self.browser = browser

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    def js(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def wait(self, condition):
        WebDriverWait(self.browser, 20, poll_frequency=0.1).until(lambda _: condition())

    def names(self, pane):
        plates = f"[...document.querySelectorAll('#{pane} .annotation-text')]"
        return self.js(f"{plates}.map(plate => plate.textContent)")

    def eye(self, pane):
        return np.array(self.js(f"Object.values({pane}._fullLayout.scene.camera.eye)"))


@pytest.fixture(scope="module")
def browser():
    driver = shutil.which("chromedriver")
    if not driver:
        pytest.skip("no chromedriver")
    options = webdriver.ChromeOptions()
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    table, chair = [0, 0, 0.5, 2, 1, 1, 0.5], [3, 0, 0.4, 0.5, 0.5, 0.8, 0]
    rooms = [make_scan("hall", [table, chair], [0, 1]), make_scan(NAME, [], [])]
    return write_scans(tmp_path_factory.mktemp("page") / "db", rooms, class_names=[NAME, "chair"])


@pytest.fixture
def show(browser, tmp_path):
    def load(*arguments):
        run("preview", *arguments, "--to", tmp_path / "page.html")
        browser.get((tmp_path / "page.html").as_uri())
        page = Page(browser)
        page.wait(lambda: page.js("Boolean(truth._ev?.listenerCount('plotly_relayout'))"))
        return page

    yield load
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def test_scenes_can_be_stepped_through_and_coloured_and_names_stay_text(show, scans):
    page = show(scans)
    scene = fractaldb_gen.open(scans).scenes()[0]
    assert page.js("performance.getEntriesByType('resource').length") == 0
    assert page.js("[...truth.data[0].y]") == scene.points[:, 1].tolist()
    assert page.names("truth") == [NAME, "chair"]
    assert not page["slider"].is_displayed()

    expected = {"object": scene.objects + 1, "height": scene.points[:, 2], "class": scene.segments}
    for colouring, values in expected.items():
        Select(page["colouring"]).select_by_visible_text(colouring)
        assert page.js("[...truth.data[0].marker.color]") == values.tolist()
    assert page["legend"].text.split() == ["floor", "furniture"]

    page["next"].click()
    page.wait(lambda: not page.names("truth"))
    assert NAME in page["title"].text
    assert not page["next"].is_enabled()
    page.browser.find_element("tag name", "body").send_keys(webdriver.Keys.LEFT)
    assert "hall" in page["title"].text
    assert page.browser.title == "Scenes"


def test_points_show_their_own_colours_and_intensity_if_they_have_them(show, scans, tmp_path):
    def colourings(page):
        return [option.text for option in Select(page["colouring"]).options]

    assert colourings(show(scans)) == ["object", "class", "height"]

    random = np.random.default_rng(0)
    colours = random.integers(256, size=(600, 3), dtype=np.uint8)
    intensity = random.random(600, np.float32)
    scan = make_scan("hall", [], [])._replace(
        attributes={"colours": colours, "intensity": intensity}
    )
    page = show(write_scans(tmp_path / "db", [scan]))
    assert colourings(page)[3:] == ["colour", "intensity"]
    Select(page["colouring"]).select_by_visible_text("intensity")
    assert page.js("[...truth.data[0].marker.color]") == intensity.tolist()
    Select(page["colouring"]).select_by_visible_text("colour")
    assert page.js("truth._fullData[0].marker.color") == [
        f"rgb({r},{g},{b})" for r, g, b in colours
    ]


def test_predictions_follow_the_slider_and_turn_with_the_truth(show, scans, tmp_path):
    train(scans, tmp_path / "run", "--steps 2")
    points = fractaldb_gen.open(scans).scenes()[0].points
    scores = fractaldb_gen.load_network(tmp_path / "run").detect(points).scores
    page = show(scans, "--run", tmp_path / "run", "--count", 1)
    assert len(scores)
    for key, count in (webdriver.Keys.HOME, len(scores)), (webdriver.Keys.END, 0):
        page["least"].send_keys(key)
        page.wait(lambda count=count: len(page.names("predicted")) == count)
    assert len(page.names("truth")) == 2

    before = page.eye("predicted")
    drag = webdriver.ActionChains(page.browser).click_and_hold(page["truth"])
    drag.move_by_offset(40, 0).pause(0.3).move_by_offset(40, 0).pause(0.3).release().perform()
    page.wait(lambda: abs(page.eye("predicted") - before).max() > 0.1)
    np.testing.assert_allclose(page.eye("predicted"), page.eye("truth"))

    def is_nearer():
        wheel = webdriver.ActionChains(page.browser)
        wheel.scroll_from_origin(ScrollOrigin.from_element(page["truth"]), 0, -200).perform()
        return np.linalg.norm(page.eye("predicted")) < 0.95 * np.linalg.norm(before)

    page.wait(is_nearer)


def test_a_segmenters_classes_are_shown(show, scans, tmp_path):
    train(scans, tmp_path / "run", "--steps 1 --task segment")
    page = show(scans, "--run", tmp_path / "run")
    points = fractaldb_gen.open(scans).scenes()[0].points
    classes = fractaldb_gen.load_network(tmp_path / "run").segment(points)
    rows = np.unique(classes, return_inverse=True)[1]
    assert page.js("[...predicted.data[0].marker.color]") == rows.tolist()


def test_bad_requests(stores, tmp_path):
    page, picture = ["--to", tmp_path / "a.html"], ["--to", tmp_path / "a.png"]
    assert ".png" in refused("preview", stores / "hdf5", *page, "--stats")
    assert ".html" in refused("preview", stores / "hdf5", *picture, "--count", 2)
    fractaldb_gen.build(
        "paper", set=["scenes.n=300", "scenes.recipe_only=true"], out=tmp_path / "db"
    )
    assert "holds 250" in refused("preview", tmp_path / "db", *page, "--count", 300)
    assert not (tmp_path / "a.html").exists()


def test_detects_page_has_one_pane_with_the_boxes_of_each_scan(browser, presets, tmp_path):
    clouds = [scene.points for scene in presets["depth"].scenes()[:2]]
    paths = [tmp_path / "a.npy", tmp_path / "<b>.npy"]
    for path, cloud in zip(paths, clouds, strict=True):
        np.save(path, cloud)
    run("detect", *paths, "--to", tmp_path / "page.html")
    browser.get((tmp_path / "page.html").as_uri())
    page = Page(browser)

    detector = fractaldb_gen.load_detector()
    for path, cloud in zip(paths, clouds, strict=True):
        found = detector.detect(cloud).from_score(0.3)
        names = [detector.class_names[label] for label in found.labels]
        assert names
        page.wait(
            lambda names=names: [name.split()[0] for name in page.names("predicted")] == names
        )
        assert page["title"].text == path.name
        page["next"].click()
    assert not page["truth"].is_displayed()
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
