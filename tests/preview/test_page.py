"""The page, opened by file://. A class's tests share one, since a page takes seconds of CPU."""

import itertools
import json
import re

import numpy as np
import pytest
import trimesh
from preview.browser import Page
from selenium.webdriver import ActionChains, Keys
from support import make_scan, run, write_scans
from training.runs import train

import fractaldb_gen
from fractaldb_gen.core.boxes import corners

NAME = "</script><b>$a$ &amp; <img src=x onerror='document.title=1'>"
TABLE, CHAIR = [0, 0, 0.5, 2, 1, 1, 0.5], [3, 0, 0.4, 0.5, 0.6, 0.8, 0]


@pytest.fixture(scope="class")
def show(chrome, tmp_path_factory):
    pages = []

    def load(*command):
        pages.append(Page(chrome, tmp_path_factory.mktemp("page") / "a.html", *command))
        return pages[-1]

    yield load
    assert pages[-1].faults() == []


@pytest.fixture(scope="module")
def rooms(tmp_path_factory):
    """Twelve scans. The first has red furniture on a blue floor, and the second a stray point."""
    hall = make_scan("hall", [TABLE, CHAIR], [0, 1])
    colours = np.array([[0, 0, 255], [255, 0, 0]], np.uint8)[hall.segments]
    intensity = (0.001 + 0.002 * hall.segments).astype(np.float32)
    stray = make_scan("stray", [], [])
    stray.points[0] = [900, 0, 300]
    others = [make_scan(f"nyu09{number}", [CHAIR], [1]) for number in range(10, 19)]
    scans = [
        hall._replace(attributes={"colours": colours, "intensity": intensity}),
        *(stray, make_scan(NAME, [], []), *others),
    ]
    folder = tmp_path_factory.mktemp("rooms") / "db"
    return write_scans(folder, scans, scans[:1], class_names=[NAME, "chair"])


def assert_framed(page, points):
    shares = page.shares_of(points)
    assert shares.min() > 0
    assert shares.max() < 1
    assert np.ptp(shares, axis=0).max() > 0.6


class TestMistakes:
    @pytest.fixture(scope="class")
    @classmethod
    def page(cls, show, mislabelled):
        return show("preview", mislabelled.folder, "--split", "val", "--run", "furniture")

    def test_found_missed_and_false_are_counted_and_told_apart(self, page, mislabelled):
        count = len(mislabelled.names)
        page.open_scene("agreed")
        assert page.texts("#counts span span") == [f"{count} found", "0 missed", "0 false"]
        page.open_scene("altered")
        assert page.texts("#counts span span") == ["1 found", "2 missed", f"{count - 1} false"]
        assert len(set(page.legend().values())) >= 4
        assert "not scored" in page.legend()
        assert "missed: bathtub" in page.texts(".name")
        assert page.hover([4, 2, 0]).splitlines()[:2] == ["missed: bathtub", "1.50 × 0.75 × 0.50 m"]
        page.wait(lambda: page.shows((255, 210, 60), [4, 2.375, 0.25]))
        reasons = page.js("stage.boxes.map((box) => box.reason)")
        assert "Its IoU with a true toilet is 1.00, but its class is wrong." in reasons

    def test_a_kind_of_box_can_be_hidden(self, page):
        page.open_scene("altered")
        for is_shown in False, True:
            page.chrome.find_element("xpath", "//*[@id='legend']/label[.='missed']").click()
            assert ("missed: bathtub" in page.texts(".name")) == is_shown
            assert "2 missed" in page["counts"].text

    def test_no_name_covers_another(self, page):
        page.open_scene("altered")
        spots = page.js("[...plates.children].map((plate) => plate.getBoundingClientRect())")
        assert len(spots) > 5
        for a, b in itertools.combinations(spots, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) < 1

    def test_the_worst_come_first_on_request(self, page):
        assert page.texts("#list button > span") == ["agreed", "bare", "altered"]
        page["worst"].click()
        assert page.texts("#list button > span") == ["altered", "bare", "agreed"]
        assert page["title"].text == "altered"
        page["worst"].click()

    def test_an_arrow_key_steps_after_any_control_is_touched(self, page):
        for control in "least", "colouring", "threshold", "names", "search":
            page.open_scene("agreed")
            before = page[control].get_property("value")
            page.js("arguments[0].focus()", page[control])
            page.press(Keys.RIGHT)
            assert page["title"].text == "bare"
            assert page[control].get_property("value") == before

    def test_the_view_stays_where_a_drag_over_the_header_left_it(self, page, mislabelled):
        before = page.js("stage.view")
        drag = ActionChains(page.chrome, duration=0).click_and_hold(page["stage"])
        drag.move_by_offset(30, 0).move_to_element(page["title"]).release().perform()
        page.wait(lambda: page.js("stage.view.rotationOrbit") != before["rotationOrbit"])
        moved = page.js("stage.view")
        page["names"].click()
        assert not page.texts(".name")
        page["names"].click()
        page.hover(mislabelled.boxes[0, :3])
        assert page.js("stage.view") == moved

    def test_the_boxes_under_the_slider_are_told_of(self, page, mislabelled):
        page.open_scene("agreed")
        page["least"].send_keys(Keys.END)
        scores = mislabelled.scores
        assert page.texts("#counts span span")[:2] == [
            "0 found",
            f"{len(mislabelled.names)} missed",
        ]
        best = int(100 * scores[0]) / 100
        expected = f"{len(scores)} weaker boxes are hidden, with scores up to {best:.2f}."
        assert page["notice"].text == expected


class TestScans:
    @pytest.fixture(scope="class")
    @classmethod
    def page(cls, show, rooms):
        return show("preview", rooms)

    def test_it_needs_no_network_and_names_stay_text(self, page):
        page.open_scene("hall")
        assert page.js("performance.getEntriesByType('resource').length") == 0
        assert NAME in page.legend()
        assert NAME in page.texts("#list button > span")
        assert page.hover(TABLE[:3]).startswith(NAME)
        assert page.chrome.title == "Scenes"
        assert not page["slider"].is_displayed()

    def test_points_have_their_own_colours(self, page, rooms):
        page.open_scene("hall")
        scene = fractaldb_gen.open(rooms).scenes()[0]
        floor = scene.points[scene.points[:, 1].argsort()[40]]
        page.wait(lambda: page.shows((0, 0, 255), floor))
        assert not page.shows((255, 0, 0), floor)
        assert page.shows((255, 0, 0), TABLE[:3])

    def test_the_axes_are_in_metres_and_a_box_tells_its_size(self, page):
        page.open_scene("hall")
        assert {"x 2 m", "y -2 m"} <= set(page.texts(".tick"))
        assert page.hover(CHAIR[:3]).splitlines()[:2] == ["chair", "0.50 × 0.60 × 0.80 m"]

    def test_each_colouring_has_its_own_legend(self, page):
        page.open_scene("hall")
        legends = {
            "intensity": [NAME, "chair", "0 0.003"],
            "object": [NAME, "chair", "no object"],
            "class": ["floor", "furniture"],
        }
        for colouring, expected in legends.items():
            page.choose("colouring", colouring)
            keys = page.chrome.find_elements("css selector", "#legend .key")
            assert [" ".join(key.text.split()) for key in keys] == expected

    def test_a_stray_point_does_not_shrink_the_view(self, page, rooms):
        page.open_scene("stray")
        points = fractaldb_gen.open(rooms).scenes()[1].points
        assert_framed(page, points[(abs(points) < 4.3).all(axis=1)])

    def test_the_last_scene_of_a_page_says_that_there_are_more(self, page):
        page.open_scene("nyu0916")
        assert page["place"].text.startswith("10 of 12 in train")
        assert "holds 10 of the 12 train scenes" in page["notice"].text

    def test_a_scene_is_found_by_a_search(self, page):
        page["search"].send_keys("U0917")
        assert page["held"].text.startswith("Nothing matches. This page holds 10 of the 12")
        page["search"].send_keys(Keys.BACKSPACE, "3", Keys.ENTER)
        assert page.texts("#list button > span") == [page["title"].text] == ["nyu0913"]
        page["search"].send_keys(Keys.BACKSPACE * 5)

    def test_it_fits_a_narrow_window(self, page):
        page.open_scene("hall")
        phone = {"width": 360, "height": 640, "deviceScaleFactor": 1, "mobile": False}
        page.chrome.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        try:
            page.wait(lambda: page.shares_of(corners(np.array([TABLE, CHAIR]))).min() > 0)
            assert page.js("document.documentElement.scrollWidth") == 360
            assert page["stage"].size["width"] == 360
            assert page["stage"].size["height"] > 380
            page["to-list"].click()
            page.open_scene("stray")
            assert not page["scenes"].is_displayed()
        finally:
            page.chrome.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


class TestPagesOfTheirOwn:
    def test_zoom_goes_toward_the_pointer_and_each_sweep_is_framed(self, show, presets):
        db = presets["lidar"]
        page = show("preview", db.folder, "--count", 2)
        first, second = db.scenes()[:2]
        assert page.js("stage.cloud.count") == len(first.points) > 100_000
        assert_framed(page, corners(first.boxes))

        box = first.boxes[first.labels == db.class_names.index("Pedestrian")][0]
        upright = [box[:3], box[:3] + np.array([0, 0, 0.5])]
        before = page.pixels_of(upright)
        page.scroll(box[:3], -900)
        after = page.pixels_of(upright)
        assert abs(after[0] - before[0]).max() < 8
        assert np.ptp(after[:, 1]) > 6 * np.ptp(before[:, 1])

        page["reset"].click()
        np.testing.assert_allclose(page.pixels_of(upright), before)
        page.scroll(box[:3], -900)
        page["next"].click()
        assert_framed(page, corners(second.boxes))

    def test_a_scene_opens_once_the_browser_has_read_its_points(self, show, rooms):
        page = show("preview", rooms, "--count", 2)
        page.js("void (window.cloud = document.getElementById('cloud-1')).remove()")
        page["next"].click()
        assert page["title"].text == "hall"
        page.js("document.body.append(cloud, '\\n')")
        page.wait(lambda: page["title"].text == "stray")

    def test_the_first_page_has_things_that_a_person_can_name(self, show, tmp_path):
        run("build", "--preset", "depth", "--set", "scenes.n=10", "scenes.val=0", "--out", tmp_path)
        page = show("preview", tmp_path)
        db = fractaldb_gen.open(tmp_path)
        assert len(page.texts(".name")) >= 2
        assert set(page.texts(".name")) <= set(db.class_names[:10])
        page["above"].click()
        page.scroll(db.scenes()[0].boxes[0, :3], 600)
        assert page.texts(".sensor") == ["▲sensor"]

        row = next(row for row, scene in enumerate(db.scenes()) if (scene.labels >= 10).any())
        page.open_scene(f"Scene {row}")
        assert "object" in page.legend()
        assert not any(name.isdigit() for name in page.legend())

    def test_a_class_keeps_its_colour_and_has_it_alone(self, show, stores):
        legends = []
        for first in 0, 1:
            page = show("preview", stores / "hdf5", "--scene", first, "--count", 2)
            page.open_scene("Scene 1")
            legends.append(page.legend())
        assert legends[0] == legends[1]
        assert len(set(legends[0].values())) == len(legends[0]) > 1

    def test_a_segmenters_mistakes_are_shown_and_reported(self, show, rooms, tmp_path):
        train(rooms, tmp_path, "--steps 1 --task segment")
        page = show("evaluate", tmp_path, rooms)
        scene = fractaldb_gen.open(rooms).scenes("val")[0]
        classes = fractaldb_gen.load_network(tmp_path).segment(scene.points)
        right = sum(int(row[1]) for row in page.rows("classes")[1:])
        assert right == (classes == scene.segments).sum()

        page.chrome.find_element("css selector", "#report li button").click()
        assert page["counts"].text == f"{1 - right / len(classes):.1%} of points wrong"
        assert list(page.legend()) == ["right", "wrong", "no class"]
        page.choose("colouring", "predicted class")
        assert list(page.legend()) == [["floor", "furniture"][row] for row in np.unique(classes)]
        page.choose("colouring", "height")
        assert re.fullmatch(r"0 m[\d.]+ m", *page.legend())

    def test_a_report_has_the_counts_the_confusions_and_the_worst(self, show, mislabelled):
        page = show("evaluate", "furniture", mislabelled.folder, "--json")
        rows = {name: cells for name, *cells in page.rows("classes")[1:]}
        count, second = len(mislabelled.names), mislabelled.names[1]
        totals = np.array([cells[:3] for cells in rows.values()], int).sum(axis=0)
        assert totals.tolist() == [count + 2, 2, 2 * (count - 1)]
        assert "piano" not in rows
        for name, scores in json.loads(page.output)["per_class"].items():
            found, missed, false = map(int, rows[name][:3])
            precision = f"{found / (found + false):.1%}" if found + false else "–"
            recall = f"{found / (found + missed):.1%}"
            assert rows[name][3:6] == [precision, recall, f"{scores['AP@0.25']:.3f}"]
        assert [row[:3] for row in page.rows("confusions")[1:]] == [["toilet", second, "1"]]

        assert page.texts("#report li button > span") == ["altered", "bare", "agreed"]
        page.chrome.find_element("css selector", "#report li button").click()
        assert page.texts("#counts span span") == ["1 found", "2 missed", f"{count - 1} false"]
        page["to-report"].click()
        assert page["classes"].is_displayed()

    @pytest.mark.parametrize("command", [["detect"], ["preview", "--run", "furniture"]])
    def test_files_show_their_colours_and_a_models_boxes(self, show, command, presets, tmp_path):
        scene = presets["depth"].scenes()[0]
        path = tmp_path / "<b>.ply"
        trimesh.PointCloud(1000 * scene.points, scene.colours).export(path)
        page = show(*command, path, "--unit", "mm")
        detector = fractaldb_gen.load_detector()
        found = detector.detect(scene.points).from_score(0.3)
        names = [detector.class_names[label] for label in found.labels]
        assert names
        assert page.js("stage.boxes.map((box) => box.name)") == names
        assert page["title"].text == path.name
        assert page["colouring"].get_property("value") == "own colour"
        assert page.js("[...stage.cloud.colours.slice(-3)]") == scene.colours[-1].tolist()
