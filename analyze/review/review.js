"use strict";

(() => {
  const CONTEXT_LINES = 3;
  let draft = null;
  let open = null;
  let previews = 0;

  const unsaved = () => draft?.entries.filter((entry) => entry.changed).length ?? 0;
  const flagsOf = (fields) => [fields.flags ?? []].flat().map(String);
  // By the flags in the file, so that a question keeps its place while it is being checked.
  const inOrder = () => [true, false].map((flagged) => draft.entries.filter((entry) => flagsOf(entry.stored).length > 0 === flagged));

  function drawOverview() {
    const link = (entry) => {
      const flags = flagsOf(entry.fields).length;
      return el(`button.entry${entry.removed ? ".removed" : ""}`, { "aria-current": entry === open, onclick: () => show(entry) },
        el("b", entry.label), el("span.gist.soft", Typeset.gist(entry.text("question"))),
        entry.changed && el("span.tag", "edited"), flags > 0 && el("span.tag.part", flags));
    };
    const [flagged, others] = inOrder();
    fill(byId("list"),
      flagged.length > 0 && [el("h4", "Flagged"), flagged.map(link)],
      others.length > 0 && [el("h4", "Not flagged"), others.map(link)]);
    const left = draft.kept.filter((entry) => flagsOf(entry.fields).length).length;
    byId("summary").textContent = `${counted(draft.kept.length, "question")} · ${counted(draft.points, "point")} · ${left} flagged`;
    byId("status").textContent = unsaved() ? `${counted(unsaved(), "question")} not saved` : "";
    byId("save").disabled = !unsaved();
  }

  async function drawPreview() {
    const [entry, turn] = [open, ++previews];
    const figures = await Promise.all(entry.list("images").map((link) => draft.figure(link)));
    if (turn !== previews) return;
    const parts = entry.list("answer").map(Typeset.answer);
    const facts = [entry.text("question_type"), entry.text("point_value") && `${entry.text("point_value")} points`];
    fill(byId("preview"),
      el("p.soft", [...facts, entry.text("knowledge_points")].filter(Boolean).join(" · ")),
      !entry.text("question") && el("p.soft", "The question has no text."),
      Typeset.question(entry.text("question"), figures),
      el("h4", "Key"),
      parts.length > 1 ? el("ol", parts.map((part) => el("li", part))) : parts[0] ?? el("p.soft", "None."),
      entry.text("solution") && [el("h4", "Solution"), el("div.solution", Typeset.text(entry.text("solution")))]);
  }

  function drawSource(whole = false) {
    if (!draft.source) return fill(byId("source"), el("p.soft", "There are no source lines: analyze did not write this file here."));
    const { name, lines } = draft.source;
    const ranges = (part) => [open.fields.source_lines?.[part] ?? []].flat().filter(Array.isArray);
    const near = (part, number, slack) => ranges(part).some(([first, last]) => number >= first - slack && number <= last + slack);
    const anywhere = !ranges("question").length && !ranges("answer").length;
    const rows = [];
    let previous = 0;
    lines.forEach((line, place) => {
      const number = place + 1;
      if (!whole && !anywhere && !["question", "answer"].some((part) => near(part, number, CONTEXT_LINES))) return;
      if (previous && number > previous + 1) rows.push(el("div.skip", "⋯"));
      previous = number;
      const part = ["question", "answer"].find((part) => near(part, number, 0)) ?? "other";
      if (line.trim()) rows.push(el(`div.line.${part}`, el("span", number), el("span.source", line)));
    });
    const all = el("input", { type: "checkbox", checked: whole, onchange: () => drawSource(!whole) });
    fill(byId("source"),
      el("div.row", el("h3.grow", name), el("span.tag.question", "question"), el("span.tag.answer", "key"), el("label.soft", all, " Whole paper")),
      el("div.lines", rows));
    const holder = byId("source").querySelector(".lines");
    if (whole) holder.scrollTop = (holder.querySelector(".question, .answer")?.offsetTop ?? 0) - 80;
  }

  function show(entry, editing = byId("editor")?.open) {
    open = entry;
    const later = debounced(drawPreview, 150);
    const changed = () => {
      drawOverview();
      later();
    };
    const flag = (text) => {
      const done = el("input", { type: "checkbox", checked: !flagsOf(entry.fields).includes(text) });
      done.onchange = () => {
        const stays = (other) => (other === text ? !done.checked : flagsOf(entry.fields).includes(other));
        entry.set("flags", flagsOf(entry.stored).filter(stays));
        drawOverview();
      };
      return el("div.notice.flag", el("span.grow", text), el("label", done, " Checked"));
    };
    const order = inOrder().flat();
    const step = (by, label) => {
      const target = order[order.indexOf(entry) + by];
      return el("button", { disabled: !target, onclick: () => show(target) }, label);
    };
    const remove = () => {
      entry.removed = !entry.removed;
      show(entry);
    };
    fill(byId("question"),
      el("section.card",
        el("div.row", el("h2.grow", `Question ${entry.label}`), step(-1, "Previous"), step(1, "Next")),
        entry.removed && el("p.notice", "This question will be removed when you save."),
        flagsOf(entry.stored).map(flag),
        el("div", { id: "preview" }),
        el("h4", "Subsets"), subsetsForm(entry, changed)),
      el("details.card", { id: "editor", open: editing ?? true }, el("summary", "Correct the fields"), fieldsForm(entry, changed),
        el("div.row",
          el("button", { onclick: () => show(draft.addAfter(entry), true) }, "Add a question after this"),
          el("button", { onclick: remove }, entry.removed ? "Keep this question" : "Remove this question"))));
    drawOverview();
    drawPreview();
    drawSource();
    scrollTo(0, 0);
  }

  function report(message, ...more) {
    fill(byId("problem"), message && el("div.notice.row", el("span.grow", message), more));
  }

  async function load(name) {
    if (unsaved() && !confirm("Discard the corrections that are not saved?")) {
      byId("paper").value = draft.name;
      return;
    }
    try {
      draft = await Draft.open(name);
      report(draft.notes.join(" "));
      show(inOrder().flat()[0]);
    } catch (error) {
      report(error.message);
    }
    if (draft) byId("paper").value = draft.name;
  }

  function downloadDraft() {
    const file = new Blob([JSON.stringify(draft.kept.map((entry) => entry.fields), null, 2)], { type: "application/json" });
    el("a", { href: URL.createObjectURL(file), download: draft.name }).click();
  }

  async function save() {
    const main = document.querySelector("main");
    if (!unsaved() || main.inert) return;
    const [place, scrolled] = [draft.kept.indexOf(open), scrollY];
    main.inert = true; // an edit made while the file is written would be lost
    try {
      draft = await draft.save();
      report("");
      show(draft.entries[place] ?? inOrder().flat()[0]);
      scrollTo(0, scrolled);
      byId("status").textContent = "Saved";
    } catch (error) {
      report(`Not saved. ${error.message} Your corrections are still on this page.`,
        el("button", { onclick: downloadDraft }, "Download my version"),
        el("button", { onclick: () => load(draft.name) }, "Reload from disk"));
    }
    main.inert = false;
  }

  byId("paper").onchange = ({ target }) => load(target.value);
  byId("save").onclick = save;
  addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
  addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save();
  });
  load(byId("paper").value);
})();
