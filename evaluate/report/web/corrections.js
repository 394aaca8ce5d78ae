"use strict";

/**
 * Marks that the reader types, and the CSV for `--overrides`. The page itself changes no score.
 * A draft is what was typed, {points, errors, note}. The browser keeps it until a report is built with it, or
 * with another reply in place of the one that it corrects.
 */
const Corrections = (() => {
  const { table } = Archive;
  const PREFIX = `livek12bench-correction 1 ${JSON.stringify([location.pathname, table.name])} `;
  const nameOf = ({ model, item, sample, step }) => JSON.stringify([model, item.key, sample, ...(step ? [step.number, step.id] : [])]);
  const withSteps = (attempt) => [attempt, ...(attempt.steps?.awards ?? [])];
  const items = new Map(table.items.map((item) => [item.key, item]));
  const drafts = new Map(); // by `nameOf`
  const watchers = [];
  let kept = true; // false if the browser will not store them

  function readPoints(points, most) {
    const [value, outOf] = [typedNumber(points), /^\s*([\d.]+)\s*\/\s*([\d.]+)\s*$/.exec(points.normalize("NFKC"))];
    if (!points.trim()) return { value: null };
    if (Number(outOf?.[2]) === most && most !== 1 && value > 0) {
      return { problem: `“${points}” could mean ${outOf[1]} or ${shortNumber(value)}. Type one of those.` };
    }
    if (Number.isNaN(value)) return { problem: `“${points}” is not a clear number. Type one such as 2 or 0.5.` };
    return value < 0 || value > most ? { problem: `${value} is out of range. Give from 0 to ${most}.` } : { value };
  }

  /** The points as `value` and the errors as `count`, each null if its box is empty; or a `problem`. */
  function read({ points, errors = "", note }, most) {
    const [count, found] = [errors.trim() ? typedNumber(errors) : null, readPoints(points, most)];
    if (count !== null && !(Number.isInteger(count) && count >= 0 && count < 10000)) return { problem: `“${errors}” is not a number of errors.` };
    if (found.value === null && count === null && note.trim()) return { problem: "A note alone changes nothing. Give the points too." };
    return { ...found, count };
  }

  /** A draft with what it means. Its `attempt` is absent if the report has since been built without that script. */
  function pending(name) {
    const [[model, key, sample, number, id], draft] = [JSON.parse(name), drafts.get(name)];
    const attempt = items.get(key)?.attempts.flatMap(withSteps).find((one) => nameOf(one) === name);
    return { name, model, key, sample, step: number && { number, id }, attempt, ...draft, note: draft.note.trim(), ...read(draft, attempt?.item.points ?? draft.most) };
  }

  function changesNothing({ attempt, replyId, value, count, note, problem }) {
    if (attempt && replyId && replyId !== attempt.replyId) return true;
    if (!attempt || problem) return false;
    const { override } = attempt;
    const keepsErrors = count === (override?.errors ?? null) || count === attempt.errors;
    if (override) return (value === override.points || value === attempt.points) && keepsErrors && note === override.note;
    return keepsErrors && (value === null || (value === attempt.points && !note));
  }

  /** Each has a place of its own in the browser's storage, so two tabs cannot undo each other's. */
  function keep(name, draft) {
    if (draft) drafts.set(name, draft);
    if (!draft || changesNothing(pending(name))) drafts.delete(name);
    try {
      if (drafts.has(name)) localStorage.setItem(PREFIX + name, JSON.stringify(draft));
      else localStorage.removeItem(PREFIX + name);
    } catch {
      kept = false;
    }
  }

  function load() {
    try {
      const places = Object.keys(localStorage).filter((place) => place.startsWith(PREFIX)).sort();
      if (kept) drafts.clear();
      for (const place of places) drafts.set(place.slice(PREFIX.length), JSON.parse(localStorage.getItem(place)));
    } catch {
      kept = false;
    }
  }

  const changed = (elsewhere = false) => watchers.forEach((watcher) => watcher(elsewhere));
  const all = () => [...drafts.keys()].map(pending).filter((one) => !changesNothing(one));
  const of = (attempt) => (drafts.has(nameOf(attempt)) ? pending(nameOf(attempt)) : null);
  const stored = () => table.items.flatMap((item) => item.attempts.flatMap(withSteps).filter(({ override }) => override));

  function discard(name) {
    keep(name, null);
    changed();
  }

  function type(attempt, typed) {
    keep(nameOf(attempt), { ...typed, most: attempt.item.points, run: attempt.item.run, replyId: attempt.replyId, exported: false });
    changed();
  }

  /** A spreadsheet would run a cell that starts with one of these; `--overrides` drops the guard again. */
  function cell(value) {
    const text = typeof value === "string" && /^'*\s*[-=+@＝＋－＠]/.test(value) ? `'${value}` : String(value ?? "");
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }

  /**
   * Every correction, stored or pending. The `listed` scripts follow without points, to be filled in a spreadsheet.
   * A draft that cannot be read stops the export, and is shown.
   */
  function download(listed = []) {
    const typed = all();
    if (typed.some(({ problem }) => problem)) return Route.go({ view: "corrections" });
    const attempts = new Set([...stored(), ...typed.map(({ attempt }) => attempt).filter(Boolean), ...listed]);
    const stepCells = (step) => (table.stepMarks.length || step ? [step?.number, step?.id] : []);
    // Withdrawing a reply's correction withdraws those of its steps, so the steps come last.
    const rows = [...attempts].sort((one, other) => Boolean(one.step) - Boolean(other.step)).map((attempt) => {
      const { item, override } = attempt;
      const { value, count, note } = of(attempt) ?? { value: override?.points, count: override?.errors, note: override?.note };
      const orWithdrawn = (now, before) => now ?? (typeof before === "number" ? "withdraw" : "");
      return [attempt.model, item.key, orWithdrawn(value, override?.points), note, orWithdrawn(count, override?.errors),
        attempt.sample, attempt.points, item.points, item.run, attempt.replyId, ...stepCells(attempt.step)];
    });
    for (const { attempt, model, key, value, count, note, sample, most, run, replyId, step } of typed) {
      if (!attempt) rows.push([model, key, value ?? (count === null ? "withdraw" : ""), note, count, sample, "", most, run, replyId, ...stepCells(step)]);
    }
    const header = ["model", "id", "points", "note", "errors", "sample", "current_points", "out_of", "run", "reply_id"];
    if (rows.some((row) => row.length > header.length)) header.push("step", "step_id");
    // Excel needs the byte order mark to read UTF-8.
    const file = new Blob(["\ufeff", ...[header, ...rows].map((row) => `${row.map(cell).join(",")}\r\n`)], { type: "text/csv" });
    el("a", { href: URL.createObjectURL(file), download: "overrides.csv" }).click();
    for (const { name } of typed) keep(name, { ...drafts.get(name), exported: true });
    changed();
  }

  load();
  for (const [name, draft] of [...drafts]) keep(name, draft); // those that this report was built with are done
  addEventListener("storage", ({ key }) => {
    if (key !== null && !key.startsWith(PREFIX)) return;
    load();
    changed(true);
  });
  addEventListener("beforeunload", (event) => !kept && all().some(({ exported }) => !exported) && event.preventDefault());

  return { all, of, stored, type, discard, download, typed: (attempt) => drafts.get(nameOf(attempt)), areKept: () => kept, watch: (watcher) => watchers.push(watcher) };
})();
