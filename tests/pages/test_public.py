"""The leaderboard that can be published, and the method in words, through the real commands."""

import json
import re

from exam import choice, number, write_paper
from loopback import Say
from playwright.sync_api import expect

PRIVATE = ("zebra", "Zebra")  # in every question, key, solution, topic, reply, vote and note


def test_a_public_page_has_the_scores_and_the_method_and_nothing_private(cli, server, page, tmp_path):
    for name in ("spring", "autumn"):
        paper = [
            {"id": f"{name}{n}", "question": f"Zebra {name} {n}?", "answer": ["zebra stripes" if n > 1 else "A"]}
            | {"question_type": "Open-ended" if n > 1 else "MCQ", "point_value": 2 + 2 * n, "solution": "Zebra."}
            | {"subject": ("math", "physics")[n % 2], "knowledge_points": f"zebra {n}"}
            for n in range(4)
        ]
        (tmp_path / "data" / name).mkdir(parents=True)
        (tmp_path / "data" / f"{name}.json").write_text(json.dumps(paper))
    one, two = (str(tmp_path / "runs" / run / "final") for run in ("lr3", "lr4"))
    judges = {"kind": "A zebra.\n\\boxed{1}", "critic": "A zebra.\n\\boxed{0} \\boxed{0} \\boxed{0} \\boxed{0}"}
    server.script = lambda asked: (
        judges.get(asked.model)
        or Say(rf"Zebra \boxed{{{'A' if 'lr3' in asked.model else 'B'}}}", reasoning="Zebra thoughts. " * 200)
    )
    (tmp_path / "fix.csv").write_text(f"model,id,points,note\n{two},spring0,1,zebra\n")
    papers = "--json", "data/spring.json", "data/autumn.json"
    cli(
        *("run", *papers, "--base-url", server.url, "--models", one, two, "--temperature", "0.5", "--no-html"),
        *("--extra-body", json.dumps({"template": str(tmp_path / "chat.jinja"), "relay": server.url})),
        *("--verifiers", "kind", "--critics", "critic", "--overrides", "fix.csv", "--public", "site"),
    )

    (published,) = (tmp_path / "site").iterdir()
    source = re.sub(r"base64,[\w+/=]+", "", published.read_text())
    page.goto(published.as_uri())
    source += "".join(page.evaluate("[...document.images].map((image) => atob(image.src.split(',')[1]))"))
    assert published.name == "index.html" and published.stat().st_size < 500_000
    assert [word for word in (*PRIVATE, tmp_path.name, "127.0.0.1") if word in source] == []
    expect(page.locator(".leaderboard .model b")).to_have_text(["lr3 final", "lr4 final"])
    expect(page.locator(".division h2")).to_have_text(["By subject", "By split"])
    # In spring, lr4 has 1 of 2 points by the override, 0 of 4, and 6 and 8 from the kind judge.
    expect(page.locator(".division").last.locator("tr").last.locator("b")).to_have_text(["70.0", "75.0"])
    expect(page.locator(".meanings")).to_contain_text("half of them with one error")
    page.get_by_title("lr4 final against lr3 final").click()
    expect(page.locator(".pair")).to_contain_text("lr4 final minus lr3 final is −27.5")

    exports = [
        (tmp_path / f"metrics/metrics_tables/autumn+spring.{kind}").read_text() for kind in ("md", "tex", "json")
    ]
    for text in (page.locator(".methods").inner_text(), *exports):
        for words in (
            *("2 models on 8 questions", "default English prompts", "temperature 0.5", "asked once"),
            *("8 were marked by a panel", "7 were marked by rule", "1 was overridden", "The panel was kind"),
            *("mean of their awards", "exam score (OES)", "root errors: critic", "sign-flip test"),
        ):
            assert words in text
    for text in exports[:2]:
        assert all(words in text for words in ("OES by subject", "Physics", "Verifiers: kind. Critics: critic."))

    published.write_text("My own home page")
    assert "left alone" in cli("metric", *papers, "--public", "site", status=2).err
    assert published.read_text() == "My own home page"


def test_filters_choose_a_leaderboard_that_a_link_keeps_on_a_phone(cli, server, page, tmp_path):
    """`ann` is right on all of math and `bob` on all of physics, but in 2605 `ann` is right on physics too."""
    for month in ("2603", "2605"):
        paper = [
            choice(n, id=f"en_{month}_{n}", subject=("math", "physics")[n % 2], date=f"20{month}") for n in range(20)
        ]
        write_paper(tmp_path, [one | {"question": f"{one['question']} {month}"} for one in paper], f"en_{month}")

    def script(asked):
        right = number(asked) % 2 == (asked.model == "bob") or (asked.model == "ann" and "2605" in asked.text)
        return rf"\boxed{{{'ABCD'[(number(asked) + (not right)) % 4]}}}"

    server.script = script
    papers = "--json", "en_2603.json", "en_2605.json", "--no-html"
    cli("run", *papers, "--models", "ann", "bob", "secret-model", "--base-url", server.url, "--no-process")
    cli("metric", *papers, "--models", "ann", "bob", "--public", "site")
    assert "secret-model" not in (tmp_path / "site/index.html").read_text()
    assert "secret-model" in (tmp_path / "metrics/metrics_tables/en_2603+en_2605.csv").read_text()

    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((tmp_path / "site/index.html").as_uri())
    rows = page.locator("#board tr:has(td)")
    expect(rows.first).to_contain_text("1 ann tied with bob 75.0", use_inner_text=True)
    page.get_by_label("Subject").select_option("physics")
    page.get_by_label("Split").select_option("en_2603")
    page.reload()
    expected = ["1 bob 100.0 72.2–100.0", "2 ann 0.0 0.0–27.8"]
    expect(rows).to_contain_text(expected, use_inner_text=True)
    expect(page.locator("#size")).to_have_text("10 questions, physics, en_2603")
    page.get_by_label("Date").select_option("2026-05")
    expect(page.locator("#board")).to_contain_text("No question passes")
    page.get_by_label("Split").select_option("")
    expect(rows).to_contain_text(["1 ann tied with bob 100.0", "1 bob tied with ann 100.0"], use_inner_text=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    page.get_by_role("link", name="Method").click()
    expect(page.get_by_role("heading", name="Method")).to_be_in_viewport()
    page.go_back()
    expect(page.get_by_label("Date")).to_have_value("2026-05")
    expect(rows.first).to_be_in_viewport()
