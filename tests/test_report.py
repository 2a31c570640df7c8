"""The report, in headless Chromium with the network off."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from selenium.webdriver import ActionChains, Chrome, ChromeOptions, ChromeService
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from partita import ParetoClustering, report

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MARKUP = "</script><b>\"a\" & 'b' %{x}</b>"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    chromedriver = shutil.which("chromedriver")
    if not (chromium and chromedriver):
        pytest.skip("the browser test needs chromium and chromedriver on the PATH")
    options = ChromeOptions()
    options.binary_location = chromium
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with Chrome(options, ChromeService(chromedriver)) as browser:
        browser.set_network_conditions(offline=True, latency=0, throughput=0)
        yield browser


def open_report(browser, width=1200):
    size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.get(Path("report.html").resolve().as_uri())
    return lambda selector: browser.find_elements(By.CSS_SELECTOR, selector)


def plotted_sizes(browser):
    return browser.execute_script("""
        const traces = [...document.querySelectorAll("#scatter .trace")];
        return traces.map((trace) => trace.querySelectorAll(".point").length);
    """)


def test_a_click_on_the_front_shows_that_partition(browser, command):
    first = command("cluster", "shapes.csv", "--max-clusters", 9, "--report", "report.html")
    find = open_report(browser)
    assert plotted_sizes(browser) == first["sizes"]

    target = min(find("#front .point"), key=lambda point: point.rect["x"])
    ActionChains(browser).move_to_element(target).pause(0.3).click().perform()
    WebDriverWait(browser, 30).until(lambda _: plotted_sizes(browser) != first["sizes"])
    reproduced = command(*find("#command")[0].text.split()[1:])
    assert plotted_sizes(browser) == reproduced["sizes"]
    assert browser.get_log("browser") == []


def test_markup_in_names_and_cells_stays_text_and_fits_a_phone(browser, command):
    stores = pd.read_csv("stores.csv").rename(columns={"latitude": MARKUP, "hours": "<i>h"})
    stores.replace({"Leeds": MARKUP}).to_csv("<b>.csv", index=False)
    rules = ["--pinned", "depot", "--load", "<i>h", "--load-tolerance", "20%", "--tradeoff"]
    command("kmeans", "<b>.csv", "-k", 4, *rules, "--report", "report.html")
    find = open_report(browser, width=375)
    assert find("h1")[0].text == "Clusters in <b>.csv"
    for selector in ["#profiles th", "#profiles td", "#scatter .xtitle", "#bars-1 .xtick"]:
        assert MARKUP in [element.get_attribute("textContent") for element in find(selector)]
    assert find("b, i") == []
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 375
    assert browser.get_log("browser") == []


def test_reports_from_resize_and_from_python_are_drawn(browser, command):
    Path("t.csv").write_text("team\nred\nred\nred\nblue\n")
    command("resize", "t.csv", "--labels", "team", "--balanced", "--report", "report.html")
    assert "exactly 2" in open_report(browser)("#profiles")[0].text

    points = pd.read_csv("shapes.csv")[["x", "y"]]
    report(ParetoClustering(criteria="dh", random_state=0).fit(points), points, "report.html")
    find = open_report(browser)
    find("button")[1].click()
    assert "model.front_[1].labels" in find("#command")[0].text
    assert browser.get_log("browser") == []
