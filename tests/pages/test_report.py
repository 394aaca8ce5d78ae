"""The report, opened from disk in a real browser."""

import csv
import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import openpyxl
import pytest
from loopback import Say
from PIL import Image
from playwright.sync_api import expect

from livek12bench.evaluate.benchmarks.protocol import Grid, Summary
from livek12bench.evaluate.records import Mark, Reply, Script
from livek12bench.evaluate.report.pages import write_page
from livek12bench.evaluate.report.pool import MarkedRun
from livek12bench.evaluate.report.results import RunInfo
from livek12bench.evaluate.report.table import TableOptions, build_table

from . import invented

MARKUP = "</script><!--<script><img src=x.png onerror=\"document.title='ran'\"> $\\frac{$ \x00\ud83d"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    run = invented.run(120)
    fox = run.scripts["demo-fox"]
    fox[117] = replace(fox[117], reply=replace(fox[117].reply, text="A singular (remark)."))
    fox.append(replace(fox[0], sample=1, reply=Reply("A second try."), mark=Mark(0, False, "", "No answer.")))
    table = build_table("invented_exam", [run])
    return write_page(tmp_path_factory.mktemp("report") / "metrics.html", table), table


def keys(table, model, holds):
    row = next(row for row in table.rows if row.model == model)
    return list(dict.fromkeys(attempt.key for attempt in row.attempts if holds(attempt.script)))


def labels(svg):
    return [text.text for text in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    return download.value.path()


def test_the_first_view_says_whether_a_gap_is_real(report, page):
    path, table = report
    page.goto(path.as_uri())
    best, last = table.rows[0], table.rows[-1]
    score = best.estimate("total_score")
    cells = f"1 {best.model} tied with {table.rows[1].model} {score.value:.1f} {score.low:.1f}–{score.high:.1f}"
    expect(page.locator(".leaderboard tr").nth(1)).to_contain_text(cells, use_inner_text=True)
    expect(page.locator(".finding")).to_contain_text("are tied")

    page.get_by_title(f"{last.model} against {best.model}").click()
    gap = next(pair.difference for pair in table.comparisons if (pair.first, pair.second) == (best.model, last.model))
    expect(page.locator(".finding")).to_have_text(f"{best.model} is ahead of {last.model}.")
    expect(page.locator(".pair")).to_contain_text(f"interval −{gap.high:.1f} to −{gap.low:.1f}")

    page.get_by_role("link", name="questions on which they differ").click()
    expect(page.locator(".script h3")).to_have_text([last.model, best.model])
    left, right = (card.bounding_box() for card in page.locator(".script").all())
    assert left["y"] == right["y"] and left["x"] < right["x"]
    assert len(set(page.locator(".script > .row:first-child > .tag:last-child").all_inner_texts())) == 2


def test_filters_and_search(report, page):
    path, table = report
    page.goto(path.as_uri())
    page.get_by_role("link", name="Scripts", exact=True).click()
    listed, pick = (
        page.locator(".entry .id"),
        lambda name, value: page.get_by_label(name, exact=True).select_option(value),
    )
    expect(listed).to_have_count(100)
    page.get_by_role("button", name="Show more").click()
    expect(listed).to_have_count(120)

    pick("Model", "demo-hare")
    pick("Verdict", "lost")
    expect(listed).to_have_text(keys(table, "demo-hare", lambda one: not one.mark.correct or one.critique.errors))
    pick("Verdict", "")
    pick("Subject", "physics")
    pick("Error kind", "LAE")
    expect(listed).to_have_text(keys(table, "demo-hare", lambda one: one.critique.lae and "phys" in one.question.id))
    pick("Error kind", "")
    pick("Only", "split")
    expect(listed).to_have_text(keys(table, "demo-hare", lambda one: one.mark.split))
    expect(page.locator(".script summary", has_text="judge-")).to_have_count(3)

    page.goto(path.as_uri() + "#view=scripts")
    page.get_by_label("Search").fill("有 13 对")
    expect(listed).to_have_text(["biology_0011"])
    page.get_by_label("Search").fill("SINGULAR (remark")
    expect(page.locator("#question")).to_contain_text("No question passes")
    page.get_by_label("in replies too").check()
    expect(listed).to_have_text(["physics_0117"])
    expect(page.locator(".script h3")).to_have_text("demo-fox")


def test_a_link_opens_one_question_on_a_phone(report, page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(report[0].as_uri() + "#q=chemistry_0118&show=demo-snail")
    expect(page.locator(".question h2")).to_have_text("chemistry_0118")
    expect(page.locator(".question .drawn svg")).to_have_attribute("aria-label", r"\ce{C + O2 -> CO2}")
    expect(page.locator(".script h3")).to_have_text("demo-snail")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".question h2")).to_have_text("biology_0119")
    page.go_back()
    page.reload()
    expect(page.locator(".question h2")).to_have_text("chemistry_0118")

    page.goto(report[0].as_uri() + "#q=math_0000&model=demo-fox")
    page.get_by_role("button", name="Sample 2").click()
    expect(page.locator(".reply")).to_have_text("A second try.")
    for tab in page.locator("nav a").all():
        tab.click()
        expect(tab).to_have_attribute("aria-current", "true")
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_plots_are_saved_as_svg(report):
    folder = report[0].parent / "metrics_plots" / "invented_exam"
    for name in ("leaderboard", "accuracy_by_token_budget", "score_by_cost", "error_kinds", "accuracy_by_subject"):
        assert set(invented.MODELS) <= set(labels(folder / f"{name}.svg"))


def test_text_stays_text_and_a_benchmarks_grids_are_shown(page, tmp_path):
    question = replace(next(invented.questions(1)), id=MARKUP[:9], text=MARKUP, subject=MARKUP, answer=(MARKUP,))
    models = ["_$a^$ <b>模型</b>", "../up\x07"]
    mark = Mark(0, False, MARKUP, MARKUP, figures={"f1": float("nan")})
    reply = Reply(MARKUP, usage={"completion_tokens": 9})
    scripts = {model: [Script(question, model, 0, reply, mark)] for model in models}
    grid = Grid("By <i>level</i>", ("low", "top"), {"$zh$": (100.0, None), "en": (50.0, 0.0)}, heat_map=True)
    table = build_table(
        "../$x$",
        [MarkedRun(RunInfo(MARKUP, MARKUP), [question], scripts)],
        TableOptions(summarise=lambda _: Summary(grids=(grid,))),
    )
    empty = build_table("empty", [MarkedRun(RunInfo("empty", "none.json"), [question], {"absent": []})])
    path = write_page(tmp_path / "out" / "metrics.html", table)

    saved = list(tmp_path.rglob("*.svg"))
    assert {svg.parents[1] for svg in saved} == {tmp_path / "out" / "metrics_plots"}
    assert {models[0], "$zh$", "100.0"} <= {label for svg in saved for label in labels(svg)}
    page.goto(path.as_uri())
    cells = page.locator(".grids table").first.locator("td")
    expect(cells).to_have_text(["100.0", "–", "50.0", "0.0"])
    assert len({cell.evaluate("cell => cell.style.background") for cell in cells.all()}) == 4
    page.get_by_role("link", name=models[0]).click()
    expect(page.locator(".reply")).to_contain_text(MARKUP[:60])
    assert page.locator("#question img").count() == 0 and page.title() == "../$x$ · LiveK12Bench report"

    (saved[0].parent / "mine.svg").write_text("<svg/>")
    write_page(path, replace(empty, name=table.name))
    page.reload()
    page.get_by_role("link", name="Show all").click()
    expect(page.locator(".script")).to_contain_text("There is no reply yet.")
    assert [svg.name for svg in tmp_path.rglob("*.svg")] == ["mine.svg"]


def test_a_mark_is_traced_and_corrected_through_the_commands(cli, server, page, tmp_path):
    Image.new("RGB", (60, 40), "teal").save(tmp_path / "leaf.png")
    paper = [
        {"id": "=pick", "question": "Pick.\nA. 1\nB. 2", "question_type": "MCQ", "answer": ["B"], "point_value": 5},
        {"id": "叶", "question": "Why green?", "answer": ["chlorophyll"], "point_value": 5, "images": ["leaf.png"]},
    ]
    (tmp_path / "mock.json").write_text(json.dumps(paper))
    judges = {"kind": r"Close enough. \boxed{1}", "stern": r"It names no pigment. \boxed{0}"}
    judges["critic"] = r"A premise is unfounded. \boxed{1} \boxed{0} \boxed{1} \boxed{0}"
    server.script = lambda asked: (
        judges.get(asked.model, "").replace(". ", f".\n{''.join(re.findall('VERDICT-.{6}', asked.text)[:1])}: ", 1)
        or Say(r"\boxed{A}" if "Pick." in asked.text else r"\boxed{a green substance}", reasoning="Let me think.")
    )
    calls = ("--json", "mock.json", "--base-url", server.url)
    for model in ("one", "two", "three"):
        cli("solve", *calls, "--model", model)
    cli("evaluate", *calls, "--verifiers", "kind", "stern")
    cli("evaluate-process", *calls, "--critics", "critic")
    cli("metric", "--json", "mock.json")
    url = (tmp_path / "metrics" / "metrics.html").as_uri()

    page.goto(url + "#view=suspects")
    page.get_by_role("link", name="=pick").click()
    expect(page.locator(".question")).to_contain_text("check this key")
    page.goto(url + "#q=叶&model=one")
    expect(page.locator(".question img")).to_have_js_property("naturalWidth", 60)
    page.locator("summary", has_text="stern").click()
    page.locator("summary", has_text="Thinking").click()
    for words in ("split panel", "2.5/5", "It names no pigment.", "A premise is unfounded.", "(LAE)", "Let me think."):
        expect(page.locator(".script")).to_contain_text(words)
    assert "VERDICT-" in (tmp_path / "predictions/one/mock.json").read_text()
    expect(page.locator(".script")).not_to_contain_text("VERDICT")
    assert str(tmp_path) not in page.locator("#index").text_content()

    page.keyboard.press("k")
    expect(page.locator(".question h2")).to_have_text("=pick")
    page.get_by_text("Correct this mark").click()
    page.get_by_label("Points, of 5").fill("5")
    page.get_by_label("Note").fill('=错, "A" is right')
    (tmp_path / "overrides.csv").write_bytes(exported(page).read_bytes())
    with (tmp_path / "overrides.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row[:4] for row in csv.reader(file)] == [
            ["model", "id", "points", "note"],
            ["one", "'=pick", "5", '\'=错, "A" is right'],
            ["one", "叶", "", ""],
        ]

    cli("metric", "--json", "mock.json", "--overrides", "overrides.csv")
    header, *rows = openpyxl.load_workbook(tmp_path / "metrics" / "metrics.xlsx")["mock"].values
    assert {row[0]: row[header.index("outcome_score")] for row in rows} == {"one": 75, "two": 25, "three": 25}
    page.goto("about:blank")
    page.goto(url)
    page.get_by_role("link", name="1 overridden").click()
    expect(page.locator(".script")).to_contain_text('Overridden from 0 to 5: =错, "A" is right')
    expect(page.locator(".mark")).to_contain_text("marked by rule")
    assert "is right" in exported(page).read_text(encoding="utf-8")
