"""The audit's offline page, in a real browser."""

import csv
import json

import pytest
from exam import ideal, proof, write_paper
from PIL import Image
from playwright.sync_api import expect

REPLY = r"So $\frac{a}{b}=2$. </script><img src=x onerror=alert(1)>"
SOURCE = "--json", "paper.json"


@pytest.fixture
def sheet(cli, server, tmp_path):
    Image.new("RGB", (60, 40), "red").save(tmp_path / "figure.png")
    write_paper(tmp_path, [proof(n, images=["figure.png"]) for n in range(6)])
    server.script = lambda asked: REPLY if asked.model == "solver-9b" else ideal(asked)
    judging = "--verifiers", "v1-judge", "--base-url", server.url
    cli("run", *SOURCE, "--model", "solver-9b", *judging, "--no-process", "--no-html")
    cli("audit", *SOURCE, "--sample", 4, "--output", "audit.html")
    return tmp_path / "audit.html"


def enter(tab, *marks):
    for points in marks:
        tab.keyboard.type(points)
        tab.keyboard.press("Enter")


def test_no_entry_is_lost_and_the_saved_file_is_stored(sheet, page, browser, cli, tmp_path):
    assert "solver-9b" not in sheet.read_text() and "v1-judge" not in sheet.read_text()
    page.goto(sheet.as_uri())
    expect(page.locator(".maths.drawn")).to_have_count(1)
    expect(page.locator("img")).to_have_js_property("naturalWidth", 60)
    expect(page.locator("#shown")).to_contain_text("</script><img src=x")
    enter(page, "13")
    expect(page.locator("#problem")).to_contain_text("from 0 to 12")
    page.fill("#points", "12")
    page.reload()
    other = page.context.new_page()
    other.goto(sheet.as_uri())
    enter(other, "６", "0")
    expect(page.locator("#progress")).to_contain_text("3 of 4")
    page.fill("#note", '=1+1, "odd"')
    expect(page.locator("#points")).to_have_value("６")

    cli("audit", *SOURCE, "--sample", 6, "--output", "audit.html")
    other.reload()
    enter(other, "0", "0", "0")
    with other.expect_download() as download:
        other.click("#save")
    download.value.save_as(tmp_path / download.value.suggested_filename)
    with (tmp_path / "audit.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["points"] for row in rows] == ["12", "6", "0", "0", "0", "0"] and rows[0]["reply"] == REPLY
    assert "Save CSV" in cli("metric", *SOURCE, "--audit", "audit.html", status=2).err
    cli("metric", *SOURCE, "--audit", "audit.csv", "--no-html")
    (row,) = json.loads((tmp_path / "metrics/metrics_tables/paper.json").read_text())["rows"]
    assert row["outcome_score_corrected"] == 25
    assert json.dumps('=1+1, "odd"') in (tmp_path / "predictions/solver-9b/paper.json").read_text()

    cli("audit", *SOURCE, "--sample", 6, "--output", "audit.html")
    refusing = browser.new_page()
    refusing.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    refusing.goto(sheet.as_uri())
    expect(refusing.locator("#progress")).to_contain_text("6 of 6")
    refusing.fill("#points", "1")
    expect(refusing.locator("#notices")).to_contain_text("will not store")
    refusing.close()
