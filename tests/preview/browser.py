"""A page, as a user sees and works it."""

import io

import numpy as np
from PIL import Image
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.ui import Select, WebDriverWait
from support import run


class Page:
    def __init__(self, chrome, path, *command):
        self.chrome = chrome
        self.output = run(*command, "--to", path).stdout
        chrome.get(path.as_uri())
        self.js("import('main.js').then((main) => { window.stage = main.stage; })")

    def __getitem__(self, name):
        return self.chrome.find_element("id", name)

    def js(self, expression, *arguments):
        return self.chrome.execute_script(f"return {expression}", *arguments)

    def wait(self, condition):
        WebDriverWait(self.chrome, 30, poll_frequency=0.1).until(lambda _: condition())

    def texts(self, selector):
        found = "[...document.querySelectorAll(arguments[0])]"
        return self.js(f"{found}.map((one) => one.textContent)", selector)

    def rows(self, table):
        return self.js(
            "[...arguments[0].rows].map((row) => [...row.cells].map((cell) => cell.textContent))",
            self[table],
        )

    def legend(self):
        """The colour of each entry, by its words."""
        keys = "[...document.querySelectorAll('#legend .key')]"
        pair = "[key.textContent, (key.querySelector('i') ?? key).style.color]"
        return dict(self.js(f"{keys}.map((key) => {pair})"))

    def choose(self, control, words):
        Select(self[control]).select_by_visible_text(words)

    def press(self, *keys):
        ActionChains(self.chrome).send_keys(*keys).perform()

    def open_scene(self, title):
        self.chrome.find_element("xpath", f"//nav//button[span='{title}']").click()

    def pixels_of(self, points):
        """(points, 2), from the stage's corner."""
        projected = "arguments[0].map((point) => stage.viewport.project(point).slice(0, 2))"
        return np.array(self.js(projected, np.reshape(points, (-1, 3)).tolist()))

    def shares_of(self, points):
        """The same, with 0 and 1 for the stage's edges."""
        return self.pixels_of(points) / self.js("[stage.size.width, stage.size.height]")

    def _in_window(self, point):
        corner = self["stage"].location
        return (self.pixels_of(point)[0] + [corner["x"], corner["y"]]).round().astype(int).tolist()

    def hover(self, point):
        actions = ActionChains(self.chrome, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(*self._in_window(point))
        actions.perform()
        self.wait(self["hover"].is_displayed)
        return self["hover"].text

    def scroll(self, point, pixels):
        origin = ScrollOrigin.from_viewport(*self._in_window(point))
        before = self.js("stage.view.zoom")
        ActionChains(self.chrome, duration=0).scroll_from_origin(origin, 0, pixels).perform()
        self.wait(lambda: self.js("stage.view.zoom") != before)

    def shows(self, colour, point):
        """Whether the screen has about this colour near a point."""
        x, y = self._in_window(point)
        screen = np.array(Image.open(io.BytesIO(self.chrome.get_screenshot_as_png())), int)
        return (abs(screen[y - 3 : y + 4, x - 3 : x + 4, :3] - colour).max(axis=2) < 60).any()

    def faults(self):
        return [entry for entry in self.chrome.get_log("browser") if entry["level"] == "SEVERE"]
