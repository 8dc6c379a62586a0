"""A real browser, which draws on the CPU and can reach no host."""

import os
import shutil

from selenium import webdriver

_FLAGS = [
    *("--headless", "--no-first-run", "--use-angle=swiftshader"),
    *("--enable-unsafe-swiftshader", "--disable-gpu-compositing"),
    *("--disable-quic", "--disable-sync", "--disable-background-networking"),
    *("--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"),
]


def open_chrome(width: int, height: int, *, waits: bool = True) -> webdriver.Chrome:
    """It needs chromedriver, which Selenium would otherwise download.

    If it `waits`, it does nothing until a page has been read to its end.
    """
    driver = shutil.which("chromedriver")
    if not driver:
        raise FileNotFoundError("Install chromedriver.")
    options = webdriver.ChromeOptions()
    options.page_load_strategy = "normal" if waits else "none"
    for flag in *_FLAGS, f"--window-size={width},{height}":
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(driver))
