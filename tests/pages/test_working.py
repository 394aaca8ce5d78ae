"""An hour's work in the report: correcting, searching and reading, typed and scrolled as a person does."""

import csv
import io
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from livek12bench.evaluate.records import Mark, Reading, Reply, Script
from livek12bench.evaluate.report import pages, plots
from livek12bench.evaluate.report.corrections import Corrector, Override, read_overrides
from livek12bench.evaluate.report.pages import write_page, write_public_page
from livek12bench.evaluate.report.table import build_table

from . import invented

MODELS = [f"laboratory/a-very-long-name-{size}-of-a-reasoning-checkpoint" for size in ("7b", "32b", "70b")] + ["fox"]
TEXTS = {
    0: r"甲组种子没有 发芽，车行 $100 \mathrm{~m}$，生成 $\mathrm{H}_{2} \mathrm{O}$，"
    r"角为 $\frac{\pi}{6}$，$\text{面积}$ 为 $x^2$。",
    1: r"The rapid car goes \SI{100}{\metre} at $30^{\circ}$, so $"
    + " + ".join(f"a_{{{n}}}" for n in range(30))
    + "$.",
}
EARLIER = Override("", "fox", "math_0004", 1.5, note="Units were forgiven")
PHONE = {"width": 375, "height": 700}


def exam():
    """On questions 8 and 12, every model but the best gives the same wrong answer."""
    run = invented.run(60, MODELS)
    paper = [replace(question, text=TEXTS.get(place, question.text)) for place, question in enumerate(run.questions)]
    for model, scripts in run.scripts.items():
        scripts[:] = [replace(script, question=question) for script, question in zip(scripts, paper, strict=True)]
        for place in (8, 12):
            right = model == MODELS[0]
            scripts[place] = replace(
                scripts[place], mark=Mark(5 * right, right, "x" if right else r"\sqrt{7}", "Read.")
            )
    fox = run.scripts["fox"]
    fox[2] = replace(fox[2], reply=Reply("So it is.", reasoning=r"Perhaps **about** $3\,\mathrm{mol}$ of xenon."))
    fox[3] = replace(fox[3], mark=Mark(5, True, "A", "Read.", "reader", reading=Reading("scribe", "A", "It picks A.")))
    fox.append(replace(fox[0], sample=1, reply=Reply("A second try."), mark=Mark(0, False, "", "No answer.")))
    return replace(run, questions=paper)


def corrected(*files):
    run = exam()
    for rows in files:
        corrector = Corrector([run])
        corrector.apply(rows)
        run = corrector.corrected(run)
    return build_table("exam", [run])


@pytest.fixture(scope="module")
def table():
    return corrected([EARLIER])


def written(path, table, **options):
    """Plots are slow, and have tests of their own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plots, "draw_plots", lambda table: [])
        return write_page(path, table, **options).as_uri()


@pytest.fixture(scope="module")
def url(table, tmp_path_factory):
    return written(tmp_path_factory.mktemp("working") / "metrics.html", table)


@pytest.fixture
def page(module_page):
    """One tab for all, which spares loading the report again."""
    module_page.set_viewport_size({"width": 1366, "height": 768})
    return module_page


def overrides(content):
    rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    return {(row["model"], row["id"]): (row["points"], row["note"]) for row in rows if row["points"]}


def export(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    return download.value.path().read_bytes()


def retype(box, text):
    """Key by key if it is short. A longer text is pasted, which is much quicker."""
    box.select_text()
    keyboard = box.page.keyboard
    if not text:
        keyboard.press("Backspace")
    (keyboard.insert_text if len(text) > 5 else keyboard.type)(text)


def test_points_are_read_as_typed_or_refused_on_the_spot(url, page):
    page.goto(url + "#q=math_0008&model=fox")
    page.get_by_text("Correct this mark").click()
    points, said = page.get_by_label("Points, of 5"), page.locator(".correction [role=status]")
    refused = dict.fromkeys(["1,000", "1e0", "2²", "1/0", "3-4", "two"], "not a clear number")
    read = {"0,5": 0.5, "1 1/2": 1.5, "1½": 1.5, "２。５": 2.5, "3分": 3, " .5": 0.5, "1/2": 0.5}
    for typed, words in {**refused, "6": "from 0 to 5", "-1": "from 0 to 5", "3/5": "could mean 3 or 0.6"}.items():
        retype(points, typed)
        expect(said).to_contain_text(words)
        expect(points).to_have_attribute("aria-invalid", "true")
    for typed, value in read.items():
        retype(points, typed)
        expect(said).to_contain_text(f"Pending: {value} of 5 points")
    page.mouse.wheel(0, -120)
    expect(points).to_have_value("1/2")

    retype(points, "")
    retype(page.get_by_label("Note"), "Too harsh")
    expect(said).to_contain_text("A note alone changes nothing")
    page.get_by_role("button", name="Export CSV").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing can be exported")
    page.get_by_role("button", name="Discard").click()
    expect(page.locator("#pending")).to_be_empty()


def test_search_finds_what_is_shown_and_marks_it(url, page):
    page.goto(url + "#view=scripts")
    box, listed, hits = (
        page.get_by_label("Search"),
        page.locator(".entry .id"),
        page.locator("#question :is(mark, .hit)"),
    )
    for phrase, keys, marked in (
        ("没有发芽", ["math_0000"], ["没有 发芽"]),
        ("100 m", ["math_0000", "physics_0001"], [r"$100 \mathrm{~m}$"]),
        ("at 30°", ["physics_0001"], ["at", r"$30^{\circ}$"]),
        ("h₂o,角为π/6", ["math_0000"], [r"$\mathrm{H}_{2} \mathrm{O}$", "，角为", r"$\frac{\pi}{6}$"]),
        ("therapid", [], []),
        (r"\frac{\pi}", ["math_0000"], [r"$\frac{\pi}{6}$"]),
        ("were forgiven", ["math_0004"], ["were forgiven"]),
    ):
        retype(box, phrase)
        expect(listed).to_have_text(keys)
        expect(hits).to_have_text(marked)
    expect(page.locator(".entry mark")).to_have_text("were forgiven")
    retype(box, "about 3 mol of xenon")
    expect(listed).to_have_count(0)
    page.get_by_label("in replies too").check()
    expect(page.locator("details[open] mark")).to_have_text(["about", "", "of xenon"])

    page.goto(url + "#q=math_0000")
    expect(page.locator(".question .drawn")).to_have_count(5)
    page.locator(".question > .text p").click(click_count=3, position={"x": 5, "y": 15})
    page.keyboard.press("Control+c")
    box.click()
    page.keyboard.press("Control+v")
    assert box.input_value().strip() == TEXTS[0]
    page.wait_for_url(lambda address: "search=" in address)  # or the delayed search lands in the next test


def test_suspect_keys_show_the_question_and_stay_on_those_who_differed(url, page):
    page.goto(url + "#view=suspects")
    first = page.locator(".suspect").first
    for words in ("Find the positive root", r"\sqrt{7}", "given by 3 of 4", "fox"):
        expect(first).to_contain_text(words)
    first.get_by_role("link", name="fox").click()
    expect(page.locator(".question .notice")).to_contain_text(r"\sqrt{7}")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".question h2")).to_have_text("math_0012")
    expect(page.locator(".script h3")).to_have_text("fox")
    page.goto(url + "#view=scripts&only=suspect")
    expect(page.locator(".script .mark")).to_contain_text(r"\sqrt{7}")

    page.goto(url + "#view=scripts&only=reader")
    page.locator("summary", has_text="scribe").click()
    expect(page.locator(".script")).to_contain_text("It picks A.")


def test_a_phone_keeps_the_figures_the_formulas_and_the_place(url, page):
    page.set_viewport_size(PHONE)
    page.goto(url)
    for figure in ("OES", "OCS", "ACC", "Cost"):
        expect(page.locator(f".leaderboard [data-label={figure}]").first).to_be_in_viewport(ratio=1)
    expect(page.locator(".meanings")).to_contain_text("it leaves out verifiers")
    names = page.locator(".matrix th.name")
    assert all(name.evaluate("name => name.scrollWidth <= name.clientWidth") for name in names.all())

    page.get_by_role("link", name="Scripts", exact=True).click()
    page.get_by_role("link", name="physics_0001").click()
    long = page.locator(".question .maths.long")
    assert long.locator("> svg").bounding_box()["width"] > 2 * PHONE["width"]
    long.hover()
    page.mouse.wheel(300, 0)
    expect(long).not_to_have_js_property("scrollLeft", 0)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    page.go_back()
    entry = page.get_by_role("link", name="math_0040")
    entry.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    for back in (page.go_back, page.get_by_role("link", name="‹ List").click):
        entry.click()
        expect(page.locator(".question h2")).to_be_in_viewport()
        back()
        expect(entry).to_be_in_viewport()
        assert page.evaluate("scrollY") == top > 1000


def test_a_comparison_names_its_models_and_is_kept_in_the_address(url, page):
    page.goto(url)
    page.get_by_title(f"fox against {MODELS[1]}").click()
    page.get_by_label("Figure").select_option("accuracy")
    page.reload()
    expect(page.get_by_label("Figure")).to_have_value("accuracy")
    expect(page.locator(".pair")).to_contain_text(f"fox minus {MODELS[1]}")
    page.get_by_role("link", name="questions on which they differ").click()
    expect(page.locator(".entry").first.locator(".score .grow")).to_have_text(["fox", MODELS[1]])
    page.get_by_role("link", name="Results").click()
    expect(page.locator(".pair")).to_contain_text(f"fox minus {MODELS[1]}")

    page.goto(f"{url}#q=math_0000&model={MODELS[0]}&vs=fox")
    page.get_by_role("button", name="Sample 2").click()
    expect(page.locator(".reply").last).to_have_text("A second try.")
    page.reload()
    expect(page.locator(".reply").last).to_have_text("A second try.")


def test_a_link_to_a_comparison_opens_there_and_back_returns_to_it(url, page):
    page.goto("about:blank")
    page.goto(f"{url}#first=fox&second={MODELS[0]}")
    expect(page.locator(".finding")).to_be_in_viewport()
    page.get_by_title(f"fox against {MODELS[1]}").click()
    page.get_by_role("link", name="questions on which they differ").click()
    for model in (MODELS[1], MODELS[0]):
        page.go_back()
        expect(page.locator(".pair")).to_contain_text(f"fox minus {model}")
        expect(page.locator(".finding")).to_be_in_viewport()


def test_the_form_is_beside_the_mark_and_long_names_are_whole(url, page):
    page.goto(f"{url}#q=physics_0005&model={MODELS[0]}")
    expect(page.locator(".question h2")).to_have_text("physics_0005")
    mark, form = (page.locator(name).bounding_box() for name in (".script .mark", ".correction"))
    assert 0 <= form["y"] - mark["y"] - mark["height"] < 20
    width = (
        "list => Object.assign(document.createElement('canvas').getContext('2d'), {font: getComputedStyle(list).font})"
    )
    chosen = page.get_by_label("Model", exact=True)
    assert chosen.evaluate(f"list => ({width})(list).measureText(list.value).width") < chosen.bounding_box()["width"]

    page.get_by_text("Correct this mark").click()
    retype(page.get_by_label("Errors"), "7")
    expect(page.locator(".script .waiting")).to_have_text("→ 7 errors pending")
    rows = list(csv.DictReader(io.StringIO(export(page).decode("utf-8-sig"))))
    assert [(row["id"], row["points"], row["run"]) for row in rows if row["errors"]] == [
        ("physics_0005", "", "invented_exam")
    ]
    page.get_by_role("button", name="Discard").click()


def test_no_correction_is_lost_to_a_filter_a_reload_a_tab_or_a_rebuild(table, page, tmp_path):
    url = written(tmp_path / "metrics.html", table)
    other = page.context.new_page()
    for tab, key, points in ((page, "math_0008", "1/2"), (other, "math_0012", "0,25")):
        tab.goto(f"{url}#q={key}&model=fox")
        tab.get_by_text("Correct this mark").click()
        retype(tab.get_by_label("Points, of 5"), points)
        tab.keyboard.press("Tab")
        tab.keyboard.type("jk: =right")
    expect(page.locator("#pending")).to_have_text("2 pending")
    other.close()
    page.reload()
    expect(page.get_by_label("Points, of 5")).to_have_value("1/2")
    expect(page.locator(".script .waiting")).to_have_text("→ 0.5 pending")

    page.goto(f"{url}#view=scripts&subject=biology&model={MODELS[0]}")
    expect(page.locator("#count")).to_have_text("15 of 60 questions")
    content = export(page)
    everything = {
        ("fox", "math_0004"): ("1.5", "Units were forgiven"),
        ("fox", "math_0008"): ("0.5", "jk: =right"),
        ("fox", "math_0012"): ("0.25", "jk: =right"),
    }
    assert overrides(content) == everything

    page.get_by_role("link", name="Corrections").click()
    expect(page.locator("#corrections h2")).to_have_text(["2 pending corrections", "1 override in this report"])
    page.get_by_role("link", name="math_0004").click()
    page.get_by_text("Correct this mark").click()
    for label in ("Points, of 5", "Note"):
        retype(page.get_by_label(label), "")
    (tmp_path / "overrides.csv").write_bytes(content)
    first = read_overrides(tmp_path / "overrides.csv")
    written(tmp_path / "metrics.html", corrected([EARLIER], first))
    page.reload()
    expect(page.locator("#pending")).to_have_text("1 pending")  # the withdrawal, which came after the export
    (tmp_path / "overrides.csv").write_bytes(content := export(page))
    assert overrides(content) == everything | {("fox", "math_0004"): ("withdraw", "")}
    last = corrected([EARLIER], first, read_overrides(tmp_path / "overrides.csv"))
    assert [attempt.key for attempt in last.attempts if attempt.uncorrected] == ["math_0008", "math_0012"]


@pytest.fixture
def large(table, tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "LARGEST_FILE_BYTES", 0)
    return written(tmp_path / "期中 #1.html", table)


def test_a_large_report_keeps_its_texts_in_a_folder_and_works_without_it(large, table, page, tmp_path):
    folder = tmp_path / "期中 #1_texts"
    page.goto(large + "#q=chemistry_0002&model=fox")
    expect(page.locator(".reply")).to_have_text("So it is.")

    shutil.move(folder, tmp_path / "away")
    page.reload()
    expect(page.locator(".question")).to_contain_text(f"“{folder.name}”, which is not beside this page")
    assert ("fox", "math_0004") in overrides(export(page))
    page.get_by_role("link", name="Results").click()
    expect(page.locator(".leaderboard .model")).to_have_count(4)
    page.problems[:] = [problem for problem in page.problems if "ERR_FILE_NOT_FOUND" not in problem]

    shutil.move(tmp_path / "away", folder)
    written(tmp_path / "期中 #1.html", table, single_file=True)
    assert not folder.exists()


def test_a_table_of_bounds_leads_to_what_is_undecided(page, tmp_path):
    run = invented.run(4)
    fox = run.scripts["demo-fox"]
    fox[:] = [replace(script, mark=Mark(5, True, "", "") if script is fox[0] else None) for script in fox]
    hare = run.scripts["demo-hare"]
    hare[0] = Script(hare[0].question, "demo-hare", problem="The call timed out.")
    page.goto(written(tmp_path / "metrics.html", build_table("exam", [replace(run, rules_only={"demo-fox"})])))
    row = page.locator(".leaderboard tr", has_text="demo-fox")
    expect(row.locator("[data-label$=CS], [data-label=ACC]")).to_have_text(["20.0 to 100.0", "25.0 to 100.0"])
    row.get_by_role("link", name="3 undecided").click()
    expect(page.locator(".entry .id")).to_have_text(["physics_0001", "chemistry_0002", "biology_0003"])

    page.go_back()
    notice = page.locator("#leaderboard .notice", has_text="demo-hare")
    expect(notice).to_have_text("demo-hare: bounds in place of scores, with 1 missing. Show them.")
    notice.get_by_role("link").click()
    expect(page.locator(".script")).to_contain_text("The call timed out.")


def test_the_main_paths_in_firefox(large, table, firefox, tmp_path, monkeypatch):
    monkeypatch.setattr(plots, "draw_plots", lambda table, everything: [])
    firefox.goto(write_public_page(tmp_path / "site", table).as_uri())
    firefox.click(f".matrix [title='fox against {MODELS[0]}']")
    firefox.see(".pair", f"fox minus {MODELS[0]}")

    firefox.goto(large)
    firefox.see(".finding")
    firefox.click("nav a", "Scripts")
    firefox.click("input[name=search]")
    firefox.type("100 m")
    firefox.see("#count", "2 of 60")
    firefox.see(".question .hit.drawn > svg")
    firefox.click("nav a", "Suspect keys")
    firefox.click(".suspect a", "fox")
    firefox.see(".question h2", "math_0008")
    firefox.see(".reply", "Substitute and simplify")

    firefox.click("summary", "Correct this mark")
    firefox.click(".correction .points input")
    firefox.type("1/2")
    firefox.wheel(".correction .points input", -120)
    firefox.press("Tab")
    firefox.type("Half right")
    firefox.reload()
    firefox.click("nav a", "1 pending")
    firefox.click("#corrections button", "Export CSV")
    exported = overrides(firefox.downloaded("overrides.csv"))
    assert len(exported) == 2 and exported["fox", "math_0008"] == ("0.5", "Half right")
