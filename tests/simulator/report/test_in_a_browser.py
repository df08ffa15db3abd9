"""The report as a reader meets it, in headless Chromium."""

import shutil
from contextlib import contextmanager

import pandas as pd
import pytest

import recloop
from samples import SMALL_WORLD, quick, random_log, rows

HOSTILE = [
    "</script><script>window.hit=1</script>",
    '"><img src=x onerror=window.hit=1>',
    "{{7*7}}",
]
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def study(movies, tmp_path_factory):
    arms, out = ["popular", "als", "als+cp"], tmp_path_factory.mktemp("study")
    return quick(movies, arms, groups=["user.gender"], decompose=True, out=out)


@contextmanager
def reading(browser, folder, width=1200):
    """The open report, which must raise no error, ask for no other file and fit the window."""
    address, faults = (folder / "report.html").resolve().as_uri(), []
    with browser.new_page(viewport={"width": width, "height": 800}, offline=True) as page:
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda asked: asked.url == address or faults.append(asked.url))
        page.goto(address)
        yield page
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert faults == []


def read_out(page):
    lines = page.locator("#readout tr").all_inner_texts()[1:]
    return {label: value for label, value, _ in (line.strip().split("\t") for line in lines)}


def assert_shows(page, results, **wanted):
    means = rows(results.metrics, **wanted).groupby("arm")["value"].mean()
    shown = {arm: float(value) for arm, value in read_out(page).items()}
    assert shown == pytest.approx(means.to_dict(), abs=6e-4)


@pytest.mark.parametrize("width", [1200, 360])
def test_it_opens_with_the_answer(browser, study, width):
    with reading(browser, study.folder, width) as page:
        assert page.inner_text("h1").startswith("popular, als")
        gini = rows(study.summary, metric="gini", basis="exposure")["value"].max()
        assert f"{gini:.3f}" in page.inner_text(".lead")
        assert "The simulated Gini" in page.inner_text("#fit")
        assert page.locator("nav a").count() > 0
        for link in page.locator("nav a").all():
            link.click()
            assert page.locator(link.get_attribute("href")).is_visible()
        for summary in page.locator("summary").all():
            summary.click()
        assert page.locator("details:not([open])").count() == 0


def test_each_switch_shows_the_numbers_of_the_table(browser, study):
    wanted = {"metric": "gini", "basis": "exposure", "level": "item", "group": "all"}
    changes = {"metric": "entropy", "basis": "total", "level": "creator", "group": "user.gender=F"}
    with reading(browser, study.folder) as page:
        for name, value in changes.items():
            before = page.inner_html("#chart")
            page.select_option(f"#{name}", value)
            wanted[name] = value
            assert page.inner_html("#chart") != before
            assert_shows(page, study, round=4, **wanted)
        page.hover("#chart", position={"x": 60, "y": 100})
        assert_shows(page, study, round=0, **wanted)
        for metric in page.eval_on_selector_all("#metric option", "all => all.map(o => o.value)"):
            page.select_option("#metric", metric)
            assert "NaN" not in page.inner_html("#chart")


def test_an_arm_can_be_hidden_and_shown_again(browser, study):
    with reading(browser, study.folder) as page:
        buttons = page.locator("#arms button").all()
        for hidden, button in enumerate(buttons, 1):
            button.click()
            assert set(read_out(page)) == set(study.arms[hidden:])
            assert page.locator(".curve").count() == len(buttons) - hidden
            assert page.locator("#headlines tbody tr:visible").count() == len(buttons) - hidden
        buttons[0].click()
        assert list(read_out(page)) == ["popular"]


def test_it_names_who_gained_under_the_chosen_arm(browser, study):
    with reading(browser, study.folder) as page:
        for arm, own in study.movers(count=1).groupby("case"):
            page.select_option("#mover", arm)
            names = page.locator(".movers:visible tbody tr:first-child .words").all_inner_texts()
            assert names[:2] == list(own["name"])


def test_where_people_are_listed_items_have_no_exposure(browser, social):
    results = quick(social, ["popular"], kind="user-to-user", out="here")
    with reading(browser, results.folder) as page:
        assert_shows(page, results, round=4, level="creator", metric="gini", basis="exposure")
        page.select_option("#level", "item")
        assert page.locator("#basis option").all_inner_texts() == ["Engagement", "The whole log"]
        assert_shows(page, results, round=4, metric="gini", basis="engagement")


def test_hostile_labels_stay_text(browser):
    log = random_log(0).assign(item=lambda log: HOSTILE[0] + log["item"].astype(str))
    users = pd.DataFrame({"user": range(30), "kind": HOSTILE * 10})
    results = quick(
        log,
        HOSTILE,
        models={name: {"type": "popular"} for name in HOSTILE},
        groups=["user.kind"],
        set={"data.users": users, "name": HOSTILE[1], "description": HOSTILE[0]},
        out="here",
    )
    with reading(browser, results.folder, 360) as page:
        page.select_option("#group", f"user.kind={HOSTILE[1]}")
        assert set(read_out(page)) == {*HOSTILE, "organic"}
        assert all(name in page.inner_text("h1") for name in HOSTILE)
        assert HOSTILE[0] in page.inner_text("#movers tbody")
        assert page.evaluate("[window.hit, document.scripts.length]") == [None, 2]
        assert page.locator("img:not([src^='data:'])").count() == 0
    assert "<script" not in results._repr_html_()


def test_a_sweep_and_an_evaluation_have_a_report_too(browser, movies):
    grid = {"rerankers.cp.weight": [step / 20 for step in range(1, 21)]}
    sweep = quick(movies, ["popular+cp"], rounds=1, grid=grid, out="sweep")
    with reading(browser, sweep.folder, 360) as page:
        assert page.locator("#headlines tbody tr").count() == 21
        assert "Shown: 16 of 21 cases" in page.inner_text("#curves")
        assert page.locator("#grid img").count() == 1
    once = recloop.evaluate(arms=["popular"], set=SMALL_WORLD, out="once", progress=False)
    with reading(browser, once.folder, 360) as page:
        assert page.inner_text("h1") == "Item Gini is above raw for popular."
