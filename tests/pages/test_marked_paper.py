"""The marked paper in a real browser: on screen, in print, and with a step corrected."""

from exam import choice, examiner, proof, wants_draft, write_paper
from playwright.sync_api import expect

HOSTILE = "<img src=x onerror=alert(1)>"


def test_a_marked_paper_is_read_printed_and_corrected(cli, server, page, tmp_path):
    write_paper(tmp_path, [choice(0), proof(1, optional_group="g"), proof(2, optional_group="g")])
    server.script = lambda asked: (
        examiner(asked).text.replace("the area", HOSTILE) if wants_draft(asked.text) else examiner(asked)
    )
    judges = ("--verifiers", "v1", "v2", "v3", "--base-url", server.url)
    cli("run", "--json", "paper.json", "--model", "m", "--steps", "--no-process", *judges, "--public", "site")
    public = (tmp_path / "site/index.html").read_text(encoding="utf-8")
    assert "14 of 17" in public and "model-written" in public and "Concludes" not in public and '"q2"' not in public

    page.goto((tmp_path / "metrics/metrics.html").as_uri())
    expect(page.locator("#grades")).to_contain_text("14 of 17")
    page.get_by_text("Read or print a marked paper").click()
    expect(page.get_by_role("button", name="Print")).to_be_enabled()
    expect(page.locator(".grade")).to_have_text("14 of 17")
    first, second = (page.locator("#paper .script").nth(place) for place in (1, 2))
    expect(second).to_contain_text("an elective that does not count")
    expect(first).to_contain_text("The marking scheme is model-written (v1).")
    expect(first.locator(".maths.drawn svg").first).to_be_visible()
    last = first.locator(".step").nth(2)
    for words in (HOSTILE, "3/6", "3 · 0 · 6", '"line 3 of the reply" earns 3.'):
        expect(last).to_contain_text(words)

    page.emulate_media(media="print")
    expect(last.locator(".cited")).to_be_visible()
    assert not any(page.locator(name).first.is_visible() for name in ("nav", ".controls", "#paper .correction"))
    page.emulate_media(media="screen")

    last.get_by_text("Correct this step").click()
    last.get_by_label("Points, of 6").fill("7")
    expect(last).to_contain_text("Give from 0 to 6")
    last.get_by_label("Points, of 6").fill("5")
    last.get_by_label("Note").fill("Only a slip.")
    page.reload()
    expect(last).to_contain_text("→ 5 pending")
    page.locator("nav [data-view=corrections]").click()
    expect(page.locator("#corrections")).to_contain_text("m, step 3")
    with page.expect_download() as download:
        page.locator("#corrections").get_by_text("Export CSV").click()
    download.value.save_as(tmp_path / "overrides.csv")
    assert "16 of 17" in cli("metric", "--json", "paper.json", "--overrides", "overrides.csv").out

    page.reload()
    expect(page.locator("#corrections")).to_contain_text("0 pending corrections")
    page.locator("#corrections .line a").click()
    expect(page.locator("#question .step").nth(2)).to_contain_text("where the judges gave 3: Only a slip.")
