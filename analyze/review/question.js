"use strict";

/**
 * A control for each field of the open question. `open()` gives its entry, and `edited()` is called after each edit.
 * `refresh()` follows the entry, and leaves alone every control that shows it already, with its cursor and its undo.
 */
function fieldsForm(open, edited) {
  const WIDE = ["knowledge_points", "id"];
  const NOUNS = { answer: "a part", images: "a figure", "other:part_points": "a part's points" };

  function box(value, label, typed) {
    const area = el("textarea", { value, spellcheck: false, "aria-label": label });
    const fit = () => (area.rows = Math.min(9, area.value.split("\n").reduce((sum, line) => sum + 1 + Math.floor(line.replace(/[^\0-\u2e7f]/g, "..").length / 50), 0)));
    area.oninput = () => {
      fit();
      typed(area.value);
    };
    fit();
    return area;
  }

  /** A box for each item, because an item may hold line breaks and commas. */
  function listControl(name, typed) {
    const columns = open().view.tables?.[name];
    const [items, holder, noun] = [[...open().get(name)], el("div.items"), NOUNS[name] ?? (columns ? "a step" : "an item")];
    const blank = () => (columns ? Object.fromEntries(columns.map((column) => [column, ""])) : "");
    const store = () => typed(items.filter((item) => Object.values(item).join("").trim()));
    const redraw = (place, count, ...added) => {
      items.splice(place, count, ...added);
      store();
      draw();
      (holder.querySelectorAll(".row > :first-child")[place] ?? holder.lastChild).focus();
    };
    const cell = (place) => (column) => {
      const [value, label] = [items[place][column], `${labelOf(name)} ${place + 1}, ${column}`];
      const edit = (text) => store((items[place] = { ...items[place], [column]: text }));
      return column === "criterion" ? box(value, label, edit)
        : el("input.cell", { value, placeholder: column, autocomplete: "off", "aria-label": label, oninput: ({ target }) => edit(target.value) });
    };
    const row = (item, place) => el("div.row",
      columns?.map(cell(place)) ?? box(item, `${labelOf(name)} ${place + 1}`, (text) => store((items[place] = text))),
      el("button", { "aria-label": `Remove ${noun} ${place + 1}`, onclick: () => redraw(place, 1) }, "×"));
    const draw = () => fill(holder, items.map(row), el("button.small", { onclick: () => redraw(items.length, 0, blank()) }, `Add ${noun}`));
    if (!items.length && name === "answer") items.push("");
    return draw();
  }

  /** Numbers too are typed in a text box, which neither the wheel nor the browser's language can change. */
  function control(name, typed) {
    const [value, label] = [open().get(name), labelOf(name)];
    if (Array.isArray(value)) return listControl(name, typed);
    if (typeof value === "boolean") {
      return el("input", { type: "checkbox", checked: value, "aria-label": label, onchange: ({ target }) => typed(target.checked) });
    }
    if (name === "question" || name === "solution" || value.includes("\n")) return box(value, label, typed);
    return el("input", { value, autocomplete: "off", spellcheck: false, "aria-label": label, oninput: ({ target }) => typed(target.value) });
  }

  function field(name) {
    const key = open().view.keys[name] ?? name.replace(/^other:/, "");
    const undo = () => {
      open().revert(name);
      edited();
      element.querySelector("input, textarea")?.focus();
    };
    const revert = el("button.link", { "aria-label": `Revert ${labelOf(name)}`, tabIndex: -1, onclick: undo }, "revert");
    const [holder, refusal] = [el("div.control"), el("span.refusal")];
    const title = el("span", labelOf(name), labelOf(name).toLowerCase() !== key.toLowerCase().replaceAll("_", " ") && !labelOf(name).startsWith("Whole") && labelOf(name) !== key && ` · ${key}`, revert);
    const element = el("div.field", { "data-name": name }, title, holder, refusal);
    let shown;
    const typed = (value) => {
      open().set(name, (shown = value));
      edited();
    };
    element.refresh = () => {
      const entry = open();
      if (shown === undefined || !entry.means(name, shown, entry.get(name))) {
        shown = entry.get(name);
        fill(holder, control(name, typed));
      }
      revert.hidden = entry.from === null || !(name in entry.edits);
      refusal.textContent = entry.refusal(name);
      holder.firstChild.setAttribute("aria-invalid", Boolean(refusal.textContent));
      element.classList.toggle("edited", !revert.hidden);
      element.classList.toggle("whole", WIDE.includes(name) || holder.firstChild.tagName !== "INPUT");
    };
    return element;
  }

  const [form, fields] = [el("div.fields"), new Map()];
  form.refresh = () => {
    const present = Object.keys(open().values).filter((name) => name.startsWith("other:") || name in open().view.keys);
    const names = [...new Set([...Object.keys(LABELS).filter((name) => present.includes(name)), ...present])];
    for (const [name, element] of fields) if (!names.includes(name) && fields.delete(name)) element.remove();
    for (const name of names) if (!fields.has(name)) fields.set(name, form.appendChild(field(name)));
    fields.forEach((element) => element.refresh());
  };
  return form;
}

/** A tick for each of the paper's subsets, and a box for naming another. What stands in the box is saved too. */
function subsetsForm(open, edited, known) {
  const edit = (action) => (event) => {
    action(event);
    edited();
  };
  const ticks = el("span.ticks");
  const another = el("input", { placeholder: "another…", size: 10, autocomplete: "off", "aria-label": "Another subset" });
  another.oninput = edit(() => open().set("naming", another.value));
  another.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing) edit(() => open().finishNaming())();
  };
  const tick = (name) => el("label",
    el("input", { type: "checkbox", name, onchange: edit(({ target }) => open().set(`subset:${name}`, target.checked)) }), name);
  const form = el("div.row.subsets", el("span.soft", "Subsets"), ticks, another);
  form.refresh = () => {
    const drawn = [...ticks.querySelectorAll("input")].map((input) => input.name);
    ticks.append(...known().filter((name) => !drawn.includes(name)).map(tick));
    for (const input of ticks.querySelectorAll("input")) input.checked = open().get(`subset:${input.name}`);
    if (another.value !== open().get("naming")) another.value = open().get("naming");
  };
  return form;
}

/** The open question: its preview, which stays in sight, and under it its flags, clashes and fields. */
function questionPane(session, open, { show, edited, restructure }) {
  const [heading, notices, actions] = [el("div.row"), el("div.notices"), el("div.row.actions")];
  const preview = el("div", { id: "preview", tabIndex: 0 });
  const fields = fieldsForm(open, edited);
  const subsets = subsetsForm(open, edited, () => {
    const named = session.draft.entries.flatMap((entry) => Object.keys(entry.edits)).filter((name) => name.startsWith("subset:"));
    return [...new Set([...session.draft.paper.subsets, ...named.map((name) => name.slice("subset:".length))])];
  });
  let [previewed, reverted] = [null, null];

  async function drawPreview() {
    const entry = open();
    const [text, images, key, solution, points, type, topics] = (previewed =
      ["question", "images", "answer", "solution", "point_value", "question_type", "knowledge_points"].map((name) => entry.meaning(name)));
    const turn = previewed;
    const figures = await Promise.all(images.map(async (name) => ({ name, url: await session.picture(name) })));
    if (turn !== previewed) return;
    const parts = key.map(Typeset.answer);
    const scheme = Object.entries(entry.view.tables ?? {}).find(([, columns]) => columns.includes("criterion"))?.[0];
    const steps = scheme ? entry.meaning(scheme) : [];
    const total = steps.reduce((sum, step) => sum + (Number(step.points) || 0), 0);
    const step = ({ part = "", points = "", criterion = "" }) => el("div.step", el("b", `${part} [${points}]`), Typeset.text(criterion));
    const part = (name, ...content) => el("div", { "data-name": name }, content);
    const assumed = entry.get("other:points_assumed") && !("point_value" in entry.edits) ? " (assumed)" : "";
    const scrolled = preview.scrollTop;
    fill(preview,
      part("question",
        el("p.soft", [type, Number.isFinite(points) && counted(points, "point") + assumed, topics].filter(Boolean).join(" · ")),
        !text && el("p.soft", "The question has no text."), Typeset.question(text, figures)),
      part("answer", el("h4", "Key"), parts.length > 1 ? el("ol", parts.map((one) => el("li", one))) : parts[0] ?? el("p.soft", "None.")),
      solution && part("solution", el("h4", "Solution"), Typeset.text(solution)),
      steps.length > 0 && part(scheme, el("h4", `Marking scheme, ${counted(total, "point")}`), steps.map(step)));
    preview.scrollTop = scrolled;
    await Maths.settled();
    if (turn === previewed) followCursor();
  }

  /** Bring into the preview the place that is being edited, judged by how far through its text the cursor is. */
  function followCursor() {
    const box = document.activeElement;
    const name = fields.contains(box) && box.closest(".field").dataset.name;
    const part = [...preview.children].find((one) => one.dataset.name === (name === "images" ? "question" : name));
    if (!part || box.tagName !== "TEXTAREA") return;
    const boxes = [...box.closest(".field").querySelectorAll("textarea")];
    const share = name === "images" ? 1 : (boxes.indexOf(box) + box.selectionEnd / (box.value.length || 1)) / boxes.length;
    const [{ top, height }, pane] = [part, preview].map((element) => element.getBoundingClientRect());
    const place = top + height * share - pane.top;
    if (place < 0 || place > pane.height) preview.scrollBy(0, place - pane.height * 0.7);
  }

  const act = (label, action, more = {}) => {
    const onclick = () => {
      action(open());
      edited();
    };
    return el("button", { onclick, ...more }, label);
  };

  function flag(key) {
    const whole = session.draft.checked.has(key);
    const done = el("input", { type: "checkbox", checked: whole || open().get(`checked:${key}`), disabled: whole });
    done.onchange = () => {
      open().set(`checked:${key}`, done.checked);
      edited();
    };
    return el("div.notice.flag", el("span.grow", key, session.draft.paper.harmless.includes(key) && el("span.soft", " (a note: it holds nothing back)")), el("label", done, " Checked"));
  }

  function clash(name) {
    const theirs = [open().stored(name)].flat().join("\n");
    const [message, drop] = {
      gone: ["The file no longer has this question, or has rewritten it. Yours would be added to the file.", (entry) => entry.set("removed", true)],
      removed: ["You removed this question, and it has since been changed in the file."],
    }[name] ?? [[`${labelOf(name)} was changed in the file too. There it is now:`, el("div.source", theirs || "(empty)")]];
    return el("div.notice.fault.clash", message,
      el("div.row", act("Keep mine", (entry) => entry.settle(name)), act("Take the file's", (entry) => (drop?.(entry), entry.revert(name)))));
  }

  /** Reverting a whole question can be taken back, for as long as it stays open and unedited. */
  function revertButton(entry) {
    if (entry.from === null) return null;
    if (reverted && !entry.changed) return act("Restore", (one) => Object.assign(one, reverted), { "aria-label": "Restore my edits" });
    const revert = (one) => {
      reverted = { edits: one.edits, clashes: one.clashes };
      Object.assign(one, { edits: {}, clashes: [] });
    };
    return entry.changed && act("Revert", revert, { "aria-label": "Revert this question" });
  }

  const step = (by, label) => {
    const target = () => ((order) => order[order.indexOf(open()) + by])(session.draft.inOrder);
    return el("button", { id: label.toLowerCase(), title: `Alt+Page ${by > 0 ? "Down" : "Up"}`, disabled: !target(), onclick: () => show(target()) }, label);
  };

  /** Redraws only what has changed, and then keeps the keyboard's place in it. */
  function update(element, state, content) {
    if (alike(element.state, state)) return;
    const controls = () => [...element.querySelectorAll("button, input")];
    const place = controls().indexOf(document.activeElement);
    fill(element, content()).state = state;
    controls()[place]?.focus({ preventScroll: true });
  }

  function refresh() {
    const entry = open();
    const { flags, removed, clashes, changed, label, view, held } = entry;
    update(heading, [label, changed, session.draft.entries.length], () => [el("h2.grow", `Question ${label}`), revertButton(entry), step(-1, "Previous"), step(1, "Next")]);
    update(notices, [removed, view.faults, held, clashes, view.digest, flags, flags.map((key) => [entry.get(`checked:${key}`), session.draft.checked.has(key)])], () => [
      removed && el("p.notice", "This question will be removed when you save."),
      clashes.map(clash), view.faults.map((fault) => el("div.notice.fault", `In the file: ${fault}`)), flags.map(flag),
      held && el("div.notice.held", `release holds it back: ${held}.`)]);
    update(actions, removed, () => [
      el("button", { onclick: () => restructure(() => session.draft.add(open(), 1)) }, "Add a question after this"),
      el("button", { onclick: () => restructure(() => session.draft.add(open(), 0)) }, "Add one before"),
      act(removed ? "Keep this question" : "Remove this question", (one) => session.saving || one.set("removed", !one.removed))]);
    fields.refresh();
    subsets.refresh();
  }

  for (const event of ["click", "keyup"]) fields.addEventListener(event, followCursor);
  fill(byId("question"), el("section.card", { id: "shown" }, heading, preview), el("section.card", { id: "editor" }, notices, fields, subsets, actions));
  refresh();
  drawPreview();
  return { refresh, drawPreview };
}
