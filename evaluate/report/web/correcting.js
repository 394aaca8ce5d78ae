"use strict";

/** The form beside a mark, and the Corrections view. */
const Correcting = (() => {
  function outcome({ value, count }, most) {
    const parts = [value !== null && `${+value.toFixed(4)} of ${counted(most, "point")}`, count !== null && counted(count, "error")];
    return parts.filter(Boolean).join(", ") || "the override is withdrawn";
  }

  /** Beside a script's points, while a correction of it waits. */
  function tag(attempt) {
    const draft = Corrections.of(attempt);
    if (draft?.problem) return el("span.tag.wrong", "correction to fix");
    if (!draft) return null;
    const change = draft.value !== null ? `→ ${shortNumber(draft.value)}` : draft.count !== null ? `→ ${counted(draft.count, "error")}` : "withdrawal";
    return el("span.tag.pending", `${change} pending`);
  }

  /** The boxes are plain text: a number box drops what it does not expect, and turns with the mouse wheel. */
  function form(attempt) {
    const most = attempt.item.points;
    const [points, note, errors] = ["decimal", "text", "numeric"].map((inputMode) => el("input", { inputMode, autocomplete: "off" }));
    const [status, undo] = [el("p.grow", { role: "status" }), el("button", "Discard")];
    const say = () => {
      const draft = Corrections.of(attempt);
      const idle = attempt.override ? "Empty the boxes to withdraw this override." : points.value.trim() && "That is the present mark.";
      const link = el("a", { href: Route.link({ view: "corrections" }, {}) }, "Corrections");
      fill(status, draft ? draft.problem ?? [`Pending: ${outcome(draft, most)}. Export it under `, link, "."] : idle);
      status.className = draft?.problem ? "grow problem" : "grow soft";
      points.setAttribute("aria-invalid", Boolean(draft?.problem));
      undo.hidden = !draft;
    };
    const reset = () => {
      const now = Corrections.typed(attempt) ?? attempt.override;
      [points.value, note.value, errors.value] = [now?.points ?? "", now?.note ?? "", now?.errors ?? ""];
      say();
    };
    points.oninput = note.oninput = errors.oninput = () => {
      Corrections.type(attempt, { points: points.value, note: note.value, errors: errors.value });
      say();
    };
    undo.onclick = () => {
      Corrections.discard(Corrections.of(attempt).name);
      reset();
    };
    reset();
    return el("details.correction", { open: Boolean(Corrections.of(attempt)), reset }, el("summary", `Correct this ${attempt.step ? "step" : "mark"}`),
      el("div.row",
        el("label.field.points", el("span", `Points, of ${most}`), points),
        el("label.field.grow", el("span", "Note"), note),
        el("label.field.errors", { hidden: !Archive.table.critiqued || Boolean(attempt.step) }, el("span", "Errors"), errors)),
      el("div.row", status, undo));
  }

  function line({ model, key, sample, step, attempt }, ...said) {
    const link = Route.link({ view: "scripts", q: key, show: model, sample: String(sample) }, {});
    return el("div.line",
      el("div.row", attempt ? el("a", { href: link }, key) : key, el("span.soft.grow", model, sample > 0 && `, sample ${sample + 1}`, step && `, step ${step.number}`), attempt && pointsTag(attempt)),
      said);
  }

  function pendingLine(draft) {
    const state = [draft.exported ? "exported" : "not exported yet", !draft.attempt && "its script is not in this table"];
    return line(draft,
      el("div.row",
        draft.problem ? el("span.problem.grow", draft.problem)
          : el("span.grow", el("b", `→ ${outcome(draft, draft.most)}`), " ", el("span.soft", state.filter(Boolean).join("; "))),
        el("button", { onclick: () => Corrections.discard(draft.name) }, "Discard")),
      draft.note && el("p.note", draft.note));
  }

  function show() {
    const [drafts, applied] = [Corrections.all(), Corrections.stored()];
    const unread = drafts.filter(({ problem }) => problem).length;
    fill(byId("corrections"),
      el("section.card",
        el("div.row", el("h2.grow", counted(drafts.length, "pending correction")),
          el("button.primary", { onclick: () => Corrections.download(), disabled: unread > 0 }, "Export CSV")),
        el("p.soft", "Correct a mark beside it, under Scripts. Then export, and run metric again with --overrides overrides.csv. ",
          "That stores them with the replies, for every later table. Until then, no score changes."),
        unread > 0 && el("p.notice", { role: "alert" }, `Nothing can be exported until you fix or discard ${counted(unread, "correction")}.`),
        !Corrections.areKept() && el("p.notice", "This browser will not store corrections, so export them before you close the page."),
        drafts.sort((one, other) => Boolean(other.problem) - Boolean(one.problem)).map(pendingLine)),
      applied.length > 0 && el("section.card",
        el("h2", `${counted(applied.length, "override")} in this report`),
        applied.map((attempt) => line({ ...attempt, key: attempt.item.key, attempt }, attempt.override.note && el("p.note", attempt.override.note)))));
  }

  function count() {
    const drafts = Corrections.all();
    const look = drafts.some(({ problem }) => problem) ? "wrong" : "pending";
    fill(byId("pending"), drafts.length > 0 && el(`span.tag.${look}`, drafts.length, el("span.word", " pending")));
  }

  Corrections.watch((elsewhere) => {
    count();
    if (!byId("corrections").hidden) show();
    for (const one of elsewhere ? document.querySelectorAll(".correction") : []) one.reset();
  });
  count();

  return { tag, form, show };
})();
