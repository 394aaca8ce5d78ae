"use strict";

/**
 * Shows one drawn reply at a time, and keeps each keystroke in the browser's storage.
 * Each box of each code has a place of its own there, so two tabs cannot undo each other's entries, and a larger sheet
 * finds those of a smaller one.
 */
(() => {
  const { rows, figures, header, name } = JSON.parse(byId("sheet").textContent);
  const PREFIX = "livek12bench-audit 1 ";
  const BOXES = ["points", "note"];
  const unkept = new Map(); // what the browser refused to store
  let isSaved = true;
  let at = 0;

  function typed(row, box) {
    const place = `${PREFIX}${row.code} ${box}`;
    try {
      return unkept.get(place) ?? localStorage.getItem(place) ?? row.stored[box];
    } catch {
      return row.stored[box];
    }
  }

  function keep(row, box, text) {
    const place = `${PREFIX}${row.code} ${box}`;
    try {
      localStorage.setItem(place, text);
      unkept.delete(place);
    } catch {
      unkept.set(place, text);
      isSaved = false;
    }
  }

  /** The points as `value`, or a `problem`, or neither if the box is empty. 3/4 could mean 3 or 0.75. */
  function read(row) {
    const text = typed(row, "points").trim();
    const value = /[/／]/.test(text) ? NaN : typedNumber(text);
    if (!text) return {};
    if (Number.isNaN(value)) return { problem: `“${text}” is not a clear number. Type one such as 2 or 0.5.` };
    return value < 0 || value > row.most ? { problem: `${value} is out of range. Give from 0 to ${row.most}.` } : { value };
  }

  const isMarked = (row) => read(row).value !== undefined;

  function refresh() {
    const [marked, gap] = [rows.filter(isMarked).length, rows.findIndex((row) => !isMarked(row))];
    const { problem = "" } = read(rows[at]);
    fill(byId("progress"), `${marked} of ${rows.length} marked. `,
      marked === rows.length ? `Save the CSV, and give it to metric with --audit ${name}.` : !unkept.size && "This browser keeps what you type.");
    rows.forEach((row, place) => {
      const button = byId("rows").children[place];
      button.className = read(row).problem ? "unclear" : isMarked(row) ? "marked" : "";
      button.setAttribute("aria-current", place === at);
    });
    fill(byId("notices"),
      unkept.size > 0 && el("p.notice", "This browser will not store your entries, so press Save CSV before you close the page."),
      gap >= 0 && gap < marked && gap !== at && el("p.notice", `Row ${gap + 1} has no points. The marks after it count only once it has.`));
    fill(byId("problem"), problem);
    byId("points").setAttribute("aria-invalid", Boolean(problem));
  }

  function fillBoxes() {
    for (const box of BOXES) if (byId(box).value !== typed(rows[at], box)) byId(box).value = typed(rows[at], box);
    refresh();
  }

  function show(place) {
    const row = rows[(at = Math.min(Math.max(place, 0), rows.length - 1))];
    const step = ({ part, criterion, points }) => el("div.step", Typeset.text(`${part} ${criterion}`.trim()), el("span.tag", counted(points, "point")));
    fill(byId("shown"),
      el("section.card",
        el("div.row", el("h2.grow", `Row ${at + 1}`), el("span.soft", `${row.id} · ${row.code}`)),
        Typeset.question(row.question, row.figures.map(([file, figure]) => ({ name: file, url: figures[figure] }))),
        el("h4", "Key"),
        row.key.length > 1 ? el("ol", row.key.map((part) => el("li", Typeset.answer(part)))) : Typeset.answer(row.key[0]),
        row.scheme.length > 0 && [el("h4", "Marking scheme"), row.scheme.map(step)],
        row.solution && [el("h4", "Solution"), Typeset.text(row.solution)]),
      el("section.card", el("h2", "Reply"), Typeset.text(row.reply),
        el("details", el("summary.soft", "As it was written"), el("div.source", row.reply))));
    fill(byId("instructions"), row.instructions);
    fill(byId("most"), `Points, of ${row.most}`);
    [byId("previous").disabled, byId("next").disabled] = [at === 0, at === rows.length - 1];
    fillBoxes();
    document.querySelector("main").scrollTop = 0;
    byId("points").focus();
    byId("points").select();
  }

  /** A spreadsheet would run a cell that starts like a formula; `--audit` drops the guard again. */
  const cell = (text) => `"${(/^'*\s*[-=+@＝＋－＠]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;

  /** What cannot be read is saved as it was typed, and `--audit` names its row. */
  function save() {
    const lines = rows.map((row) => {
      const { value, problem } = read(row);
      const points = value ?? (problem ? cell(typed(row, "points")) : row.stored.points && "withdraw");
      return `${row.line},${points},${cell(typed(row, "note"))}\r\n`;
    });
    const file = new Blob(["\ufeff", `${header}\r\n`, ...lines], { type: "text/csv" });
    el("a", { href: URL.createObjectURL(file), download: name }).click();
    isSaved = true;
    const unclear = rows.findIndex((row) => read(row).problem);
    if (unclear >= 0) show(unclear);
  }

  for (const box of BOXES) {
    byId(box).oninput = () => {
      keep(rows[at], box, byId(box).value);
      refresh();
    };
    byId(box).onkeydown = ({ key, isComposing, repeat }) => {
      if (key === "Enter" && !isComposing && !repeat && isMarked(rows[at])) show(at + 1);
    };
  }
  byId("previous").onclick = () => show(at - 1);
  byId("next").onclick = () => show(at + 1);
  byId("save").onclick = save;
  addEventListener("storage", fillBoxes);
  addEventListener("pageshow", fillBoxes);
  addEventListener("beforeunload", (event) => !isSaved && event.preventDefault());

  fill(byId("rows"), rows.map((_, place) => el("button", { onclick: () => show(place), tabIndex: -1 }, place + 1)));
  show(rows.findIndex((row) => !isMarked(row)));
})();
