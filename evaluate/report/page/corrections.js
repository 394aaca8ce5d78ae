"use strict";

/** Marks that the reader types, and the CSV for `--overrides`. The page itself changes no score. */
const Corrections = (() => {
  const typed = new Map(); // attempt -> {points, note}
  let unsaved = false;
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

  function form(attempt, override) {
    const now = typed.get(attempt) ?? override ?? { points: "", note: "" };
    const most = attempt.item.question.points;
    const points = el("input", { type: "number", min: 0, max: most, step: "any", value: now.points });
    const note = el("input", { value: now.note });
    points.oninput = note.oninput = () => {
      typed.set(attempt, { points: points.value, note: note.value });
      unsaved = true;
    };
    points.onchange = () => points.reportValidity();
    return el("details.correction", { open: typed.has(attempt) }, el("summary", "Correct this mark"),
      el("div.row",
        el("label.field", el("span", `Points, of ${most}`), points),
        el("label.field.grow", el("span", "Note"), note)),
      el("p.soft", "Then choose Export CSV, and give that file to metric with --overrides."));
  }

  /** A spreadsheet would run a cell that starts with one of these; `--overrides` drops the guard again. */
  function cell(value) {
    const text = typeof value === "string" && /^[=+\-@\t\r]/.test(value) ? `'${value}` : String(value ?? "");
    return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }

  /** `points` is filled only for a correction, so the file never pins a mark that nobody meant to change. */
  async function download(table, listed) {
    const items = new Set(table.items);
    const attempts = new Set([...listed, ...[...typed.keys()].filter((attempt) => items.has(attempt.item))]);
    const rows = [["model", "id", "points", "note", "sample", "current_points", "out_of"]];
    for (const attempt of attempts) {
      const { item, model, sample, position, points, tags } = attempt;
      const stored = tags.includes("overridden") ? (await Archive.texts(item)).attempts[position].override : {};
      const correction = typed.get(attempt) ?? stored;
      rows.push([model, item.key, correction.points, correction.note, sample, points, item.question.points]);
    }
    // Excel needs the byte order mark to read UTF-8.
    const file = new Blob(["\ufeff", ...rows.map((row) => `${row.map(cell).join(",")}\r\n`)], { type: "text/csv" });
    el("a", { href: URL.createObjectURL(file), download: "overrides.csv" }).click();
    unsaved = [...typed.keys()].some((attempt) => !attempts.has(attempt));
  }

  return { form, download };
})();
