"""The HTML page, in headless Chromium."""

import re
import sys

import pytest
from harness import PROGRAMS
from keepers_support import HOSTILE_PATH, keeper, snapshot
from reports_support import tool
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

# No name resolves, and whatever the browser would fetch for itself goes to a closed port on loopback.
OFFLINE = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--proxy-server=127.0.0.1:9",
    "--disable-background-networking",
    "--disable-component-update",
]

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = tool("chromium")
    for argument in ("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", *OFFLINE):
        options.add_argument(argument)
    options.add_argument("--window-size=1200,1000")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(tool("chromedriver"))) as driver:
        yield driver


class Page:
    def __init__(self, browser, mleak):
        self.browser, self.mleak = browser, mleak

    def open(self, *arguments, scheme="light"):
        self.mleak.command("report", *arguments, "--format=html", "-o", "page.html")
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.browser.get((self.mleak.folder / "page.html").as_uri())

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
        return self.browser.execute_script(script, selector)

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def brightness(self):
        return int(re.search(r"\d+", self.one("body").value_of_css_property("background-color"))[0])


@pytest.fixture
def page(browser, mleak):
    yield Page(browser, mleak)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_the_verdict_comes_first_and_each_finding_has_its_curve_stack_and_source(page, packed):
    page.open(packed("files"))
    assert page.one("body").text.startswith("mleak 2 leaks\nin python job.py files (exited after")
    assert page.texts("article h3")[0].startswith("1. Host memory grows 256 KiB per step")
    assert page.texts(".excerpt .blamed")[1] == '14    kept.append(open("/dev/null", "rb", buffering=0))'
    assert "def load():" in page.one(".excerpt").text
    assert page.one(".stack").text.splitlines() == [
        "job.py:27 in <module>",
        "job.py:20 in main",
        "job.py:8 in load",
    ]
    assert re.fullmatch(
        r"It grew from .* to (9|10)\.\d MiB", page.one("svg.curve").get_attribute("aria-label")
    )
    assert "Named /dev/null" in page.texts(".facts")[-1]
    assert sys.version.split()[0] in page.texts("#environment dd")
    page.one("#environment summary").click()
    assert "libc.so.6" in page.one("#environment").text


def test_all_of_it_works_by_keyboard(page, packed):
    page.open(packed("second"))
    reached = []
    for _ in range(30):
        page.press(Keys.TAB)
        focused = page.browser.switch_to.active_element
        reached.append(focused.get_attribute("id") or focused.tag_name)
        if reached[-1] == "svg":
            page.press(Keys.HOME, Keys.RIGHT)
        if reached[-1] == "frames":
            break
    assert {"theme", "summary", "process", "svg", "measure", "search", "plumbing", "frames"} <= set(reached)
    assert re.search(r"at step [2-4]$", page.texts(".legend b")[0])
    page.press(Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    assert re.match(r"job.py:10 in load: \S+ MiB, 3\d.\d%", page.one("#frame-detail").text)
    page.press(Keys.ENTER)
    assert "job.py:8 in load" not in page.texts("#frames div")
    page.press(Keys.ESCAPE, "/", "PY:8")
    assert page.texts("#frames .match") == ["job.py:8 in load"]
    assert re.fullmatch(r"Matched: \S+ MiB, 6\d.\d%", page.one("#matched").text)


def test_the_peak_has_what_was_freed_since(page, packed):
    page.open(packed("files"))
    assert "job.py:18 in main" not in page.texts("#frames div")
    Select(page.one("#resource")).select_by_visible_text("Open descriptors")
    assert "job.py:14 in log" in page.texts("#frames div")
    Select(page.one("#measure")).select_by_value("peak")
    Select(page.one("#resource")).select_by_visible_text("Host memory")
    page.one("#search").send_keys("job.py:18")
    assert page.one("#matched").text.startswith("Matched: 3.0 MiB")


def test_each_process_has_its_place_in_the_tree_and_its_memory_by_cause(page, mleak):
    (mleak.folder / "job.py").write_text(
        (PROGRAMS / "leaky_job.py").read_text().replace("bytes(", "b'x' * (")
    )
    mleak.trace(sys.executable, "job.py", 2, MLEAK_REPORT=0)
    page.open()
    assert page.texts("#processes tbody code") == [
        "python job.py 2",
        "└ python job.py 2",
        "└ python job.py 2",
    ]
    menu = Select(page.one("#process"))
    assert "worker" in menu.first_selected_option.text
    assert re.fullmatch(r"Leaks [4-9]\.\d MiB", page.texts(".legend .cause-0")[0])
    menu.select_by_index(0)
    assert "main" in menu.first_selected_option.text
    assert page.texts(".legend .cause-0") == []


def test_a_device_has_a_chart_of_its_own_in_which_nothing_is_counted_twice(page, gpu_run):
    page.open(gpu_run)
    assert page.texts("#timelines h3") == ["Resident memory", "GPU 0"]
    assert page.texts(".legend b")[1].startswith("16.0 MiB at ")
    assert "Out of memory in the pool `own`" in page.one("#failures").text


def test_a_clean_run_in_light_and_dark(page, packed):
    page.open(packed("fixed"), scheme="dark")
    assert page.one("h1").text == "mleak no leak"
    assert "Would have seen growth of 1.0 MiB" in page.one("header").text
    assert not page.one("#findings").is_displayed()
    assert page.brightness() < 50
    page.one("#theme").send_keys(Keys.SPACE)
    assert page.brightness() > 200


def test_a_run_that_recorded_nothing_has_a_page_too(page, mleak):
    (mleak.directory / "run-1-host-1").mkdir(parents=True)
    page.open()
    assert "nothing was recorded" in page.one("header").text


def test_hostile_names_stay_plain_text(page, hostile):
    page.open(hostile)
    for summary in page.browser.find_elements(By.TAG_NAME, "summary"):
        summary.click()
    assert (len(page.texts("script")), page.texts("img"), page.texts("header b")) == (2, [], [])
    assert "</script><script>alert(1)</script>]]>" in page.one(".excerpt .blamed").text
    assert "</script><img src=x onerror=alert(1)>" in page.one(".stack .blamed").text
    assert "<script>alert(1)" in page.one("#environment").text
    assert page.one("body").text.replace("\n", "").isprintable()


def test_without_scripts_the_text_report_is_shown(page, packed):
    page.browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    page.open(packed())
    page.browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})
    assert "job.py:8 in load" in page.one("#plain").text


def test_the_path_to_the_keeper_is_drawn_above_its_line(page, captures):
    (capture,) = captures()
    capture.write(snapshot(keeper()))
    page.open()
    assert page.one(".kept p").text.startswith("Kept by trainer.history in train(), a list of 40 items")
    assert page.texts(".path li") == ["trainerTrainer", ".historylist", "an itembytes"]
    assert page.texts(".path .keeper b") == [".history"]
    assert page.one(".path").location["y"] < page.one(".excerpt").location["y"]
    assert ["# keeps" in line for line in page.texts(".excerpt .blamed")] == [True]
    assert page.texts("article summary") == ["Where it is allocated"]
    capture.write(snapshot(keeper(HOSTILE_PATH, line=None)))
    page.open()
    assert ["# large" in line for line in page.texts(".excerpt .blamed")] == [True]
    assert "<img src=x" in page.texts(".path b")[1]
    assert page.texts("article img") == []


def test_an_accumulation_has_a_card_and_a_phase_has_a_band(page, stopping):
    page.open(stopping(1, "load"))
    assert page.one("h1").text == "mleak no leak"
    assert not page.one("#findings").is_displayed()
    assert ["--strict would fail it" in text for text in page.texts("#accumulations .reason")] == [
        False,
        True,
    ]
    assert "6 << 20" in page.texts("#accumulations .blamed")[-2]
    assert re.fullmatch(r"Training, 4\d steps", page.texts(".phase text")[0])
    assert page.one(".phase rect").rect["width"] > 0.8 * page.one("#timelines svg").rect["width"]
    page.open(stopping(1, "load"), "--strict")
    assert page.texts("header.bad h1") == ["mleak 1 accumulation fails --strict"]
    assert len(page.texts("#accumulations .bad")) == 1


def test_an_accumulations_names_stay_text(page, hostile_accumulation):
    page.open(hostile_accumulation)
    assert (len(page.texts("script")), page.texts("img")) == (2, [])
    assert "<img src=x" in page.one("header").text
