"""The built book in Chromium, from file://, as a reader would open it."""

import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from playwright.sync_api import sync_playwright
from scipy.special import expit
from scipy.stats import norm

pytestmark = pytest.mark.book

FAULTS = """() => {
  const article = document.querySelector("article") || document.body;
  const prose = article.cloneNode(true);
  prose.querySelectorAll("pre, code, script, mjx-container").forEach((e) => e.remove());
  return [
    ...[...document.images].filter((i) => !i.naturalWidth).map((i) => `broken image ${i.src}`),
    ...[...article.querySelectorAll("img")].filter((i) => !i.alt).map(() => "no alt text"),
    ...[...article.querySelectorAll(".math")]
      .filter((m) => !m.querySelector("svg") || m.querySelector("[data-mjx-error]"))
      .map((m) => `maths did not render: ${m.textContent}`),
    ...(prose.textContent.match(/\\{\\{\\w+\\}\\}|\\$\\$|```/g) || []).map((t) => `raw ${t}`),
    ...(article.querySelector(".output.stderr") ? ["a warning is shown"] : []),
    ...(document.documentElement.scrollWidth > innerWidth ? ["scrolls sideways"] : []),
  ];
}"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if program is None:
        pytest.skip("Chromium is not on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


def test_every_page_is_whole_offline_and_fits_a_phone(book, browser):
    pages = sorted(p for p in (book / "html").rglob("*.html") if "_static" not in p.parts)
    assert len(pages) > 20
    page, faults, links, anchors = browser.new_page(), [], set(), {}

    def note(fault):
        faults.append(f"{page.url.partition('/html/')[2]}: {fault}")

    page.route("http*://**", lambda route: (note(route.request.url), route.abort()))
    page.on("console", lambda message: message.type == "error" and note(message.text))
    page.on("pageerror", note)
    page.on("requestfailed", lambda request: note(request.url))
    for path in pages:
        page.goto(path.as_uri())
        page.evaluate("window.MathJax?.startup?.promise")
        for width in (390, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            for fault in page.evaluate(FAULTS):
                note(f"{fault} at {width} px")
        links |= set(page.eval_on_selector_all("a[href]", "all => all.map(a => a.href)"))
        anchors[path] = set(page.eval_on_selector_all("[id]", "all => all.map(e => e.id)"))

    for link in (urlparse(link) for link in links if link.startswith("file:")):
        target, anchor = Path(unquote(link.path)), unquote(link.fragment)
        if not target.exists() or (anchor and anchor not in anchors[target]):
            faults.append(f"broken link {link.geturl()}")
    assert faults == []


def move(browser, book, pattern, positions):
    """Open the page that has these sliders, and move them with the keyboard."""
    first = next(iter(positions))
    marker = f'"label":"{first}"'
    (path,) = [p for p in (book / "html").glob(pattern) if marker in p.read_text("utf-8")]
    page = browser.new_page()
    page.goto(path.as_uri())
    figure = page.locator("slider-figure").filter(has=page.locator("label", has_text=first))
    drawn = figure.locator(".panels").inner_html()
    shown = {}
    for label, steps in positions.items():
        row = figure.locator("label", has_text=label)
        for key in ["Home", *["ArrowRight"] * steps]:
            row.locator("input").press(key)
        shown[label] = row.locator("output").inner_text()
    assert figure.locator(".panels").inner_html() != drawn
    for output in figure.locator(".readouts output").all():
        shown[output.get_attribute("name")] = output.inner_text()
    return shown


def test_the_roc_figure_moves(browser, book):
    shown = move(browser, book, "primer/*.html", {"Shift of cases (SD)": 8, "Threshold": 10})
    assert shown["AUC"] == f"{norm.cdf(2 / 2**0.5):.3f}"
    assert shown["Sensitivity"] == f"{norm.sf(0.5 - 2):.1%}"


def test_the_ppv_figure_moves(browser, book):
    shown = move(browser, book, "primer/*.html", {"Prevalence": 2, "Threshold": 16})
    true, false = 0.01 * norm.sf(2 - 2**0.5 * norm.ppf(0.85)), 0.99 * norm.sf(2)
    assert shown["PPV"] == f"{true / (true + false):.1%}"


def test_the_penalty_path_moves(browser, book):
    import data_sim
    from replication.models.sparse import fit_path
    from replication.runtime.sources import installed_source

    shown = move(browser, book, "primer/*.html", {"Step": 20})
    study = data_sim.load(installed_source() / "notebooks" / "primer" / "study.toml")
    train = study.cohort("training", stored=True)
    path = fit_path(train.genotypes, train.status, n_penalties=40, min_ratio=0.1, max_nonzero=400)
    assert shown["SNPs in the score"] == str(path.nonzero[20])
    assert shown["Penalty"] == f"{path.penalties[20]:.4f}"


def test_the_item_curves_move(browser, book):
    shown = move(browser, book, "lin2014/*.html", {"Discrimination": 2, "Difficulty": 1})
    slope, difficulty = float(shown["Discrimination"]), float(shown["Difficulty"])
    assert shown["Chance at average severity"] == f"{expit(-slope * difficulty):.3f}"
