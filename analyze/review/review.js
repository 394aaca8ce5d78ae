"use strict";

/** What a question was read from: its printed page where there is one, and the lines of text. */
const Source = (() => {
  const CONTEXT_LINES = 3;
  const PARTS = ["question", "answer"];
  const SCALE = 1000; // boxes are in thousandths of the page
  const MARGIN = 12;
  const choice = { text: false, whole: false, zoom: 1 };

  function lines({ lines: all }, view) {
    const near = (part, number, slack) => view[part].lines.some(([first, last]) => number >= first - slack && number <= last + slack);
    const whole = choice.whole || PARTS.every((part) => !view[part].lines.length);
    const rows = [];
    let previous = 0;
    all.forEach((line, place) => {
      const number = place + 1;
      if (!whole && !PARTS.some((part) => near(part, number, CONTEXT_LINES))) return;
      if (previous && number > previous + 1) rows.push(el("div.skip", "⋯"));
      previous = number;
      const part = PARTS.find((one) => near(one, number, 0)) ?? "other";
      if (line.trim()) rows.push(el(`div.line.${part}`, el("span", number), el("span.source", line)));
    });
    return rows;
  }

  /** Each page once, with a frame around each part of the question on it. */
  async function pages(session, view) {
    const places = PARTS.flatMap((part) => view[part].pages.map((place) => ({ ...place, part })));
    const percent = (length) => `${(100 * length) / SCALE}%`;
    const frame = ({ part, box: [left, top, right, bottom] }) => {
      const element = el(`div.frame.${part}`);
      Object.assign(element.style, { left: percent(left), top: percent(top), width: percent(right - left), height: percent(bottom - top) });
      return element;
    };
    return Promise.all([...new Set(places.map(({ picture }) => picture))].map(async (picture) => {
      const [here, url] = [places.filter((place) => place.picture === picture), await session.picture(picture)];
      const name = `${here[0].file}, page ${here[0].page}`;
      if (!url) return el("p.notice", `The picture of ${name} is not at ${picture}.`);
      const image = el("img", { src: url, alt: name });
      await image.decode().catch(() => {});
      const sheet = el("div.sheet", image, here.map(frame));
      // The question, or else its key, fills the pane. A wide sheet has columns, so never more than one is fitted in.
      const column = SCALE * Math.min(1, image.naturalHeight / image.naturalWidth / Math.SQRT2 || 1);
      const fitted = here.filter(({ part }) => part === here[0].part);
      const widest = Math.max(column / 2, ...fitted.map(({ box }) => box[2] - box[0] + 2 * MARGIN));
      sheet.style.width = percent((choice.zoom * SCALE * SCALE) / Math.min(column, widest));
      return [el("p.soft.caption", name), sheet];
    }));
  }

  function scrollTo(holder, selector) {
    const [target, pane] = [holder.querySelector(selector), holder.getBoundingClientRect()];
    const { top, left } = target?.getBoundingClientRect() ?? pane;
    if (target) holder.scrollBy(left - pane.left - 8, top - pane.top - 60);
  }

  async function draw(session, view) {
    const { source } = session.draft.paper;
    const printed = PARTS.some((part) => view[part].pages.length);
    if (!source && !printed) return fill(byId("source"), el("p.soft", "There is no source: analyze did not write this file here."));
    const asText = source && (choice.text || !printed);
    const holder = el("div.lines", { tabIndex: 0 });
    const choose = (id, change) => () => {
      Object.assign(choice, change);
      draw(session, view);
      byId(id).focus();
    };
    const button = (id, label, change, more) => el("button.small", { id, onclick: choose(id, change), ...more }, label);
    const jump = (part, label) => el(`button.tag.${part}`, { title: `Scroll to the ${label}`, onclick: () => scrollTo(holder, `.${part}`) }, label);
    const zoom = (by) => ({ zoom: Math.min(4, Math.max(0.4, choice.zoom * by)) });
    fill(byId("source"),
      el("div.row",
        source && printed
          ? el("span.grow", button("as-page", "Page", { text: false }, { "aria-pressed": !asText }), button("as-text", "Text", { text: true }, { "aria-pressed": asText }))
          : el("h3.grow", source?.name),
        jump("question", "question"), jump("answer", "key"),
        asText
          ? el("label.soft", el("input", { id: "whole", type: "checkbox", checked: choice.whole, onchange: choose("whole", { whole: !choice.whole }) }), " Whole paper")
          : el("span", button("smaller", "−", zoom(0.8), { "aria-label": "Zoom out" }), button("larger", "+", zoom(1.25), { "aria-label": "Zoom in" }))),
      holder);
    fill(holder, asText ? lines(source, view) : await pages(session, view));
    if (!asText || choice.whole) scrollTo(holder, holder.querySelector(".question") ? ".question" : ".answer");
  }

  return { draw };
})();

/** The paper as a whole: the list of questions, the paper's own flags, and the totals. */
function overview(session, show, edited) {
  const BLOCK_ROWS = 50; // the browser neither lays out nor paints a block that is out of sight
  const rows = new Map();
  let current = null;

  function drawRow(entry) {
    const flags = session.draft.holds(entry);
    rows.get(entry).classList.toggle("removed", entry.removed);
    return fill(rows.get(entry),
      el("b", entry.label), el("span.gist.soft", Typeset.gist(entry.get("question"))),
      entry.clashes.length ? el("span.tag.wrong", "clash") : entry.changed && el("span.tag", "edited"),
      entry.view.faults.length > 0 && el("span.tag.wrong", "!"), flags > 0 && el("span.tag.part", flags));
  }

  function drawList() {
    rows.clear();
    const group = (title, first) => {
      const entries = session.draft.entries.filter((entry) => entry.listedFirst === first);
      for (const entry of entries) rows.set(entry, el("button.entry", { tabIndex: -1, onclick: () => show(entry) }));
      const blocks = [];
      for (let start = 0; start < entries.length; start += BLOCK_ROWS) {
        blocks.push(el("div.block", entries.slice(start, start + BLOCK_ROWS).map(drawRow)));
        blocks.at(-1).style.setProperty("--rows", blocks.at(-1).childElementCount);
      }
      return entries.length > 0 && [el("h4", title), blocks];
    };
    const scrolled = byId("list").scrollTop;
    fill(byId("list"), group("Flagged", true), group(session.draft.paper.against_all.length ? "No flag of their own" : "Not flagged", false)).scrollTop = scrolled;
  }

  function drawFlags() {
    const { paper, checked } = session.draft;
    const effect = (key) => (paper.against_all.includes(key) ? " (it holds back every question)" : "");
    const flag = ({ key, text }) => {
      const tick = ({ target }) => {
        checked[target.checked ? "add" : "delete"](key);
        session.draft.entries.filter((entry) => effect(key) || entry.flags.includes(key)).forEach(drawRow);
        edited();
      };
      return el("div.notice.flag", el("span.grow", text, el("span.soft", effect(key))), el("label", el("input", { type: "checkbox", checked: checked.has(key), onchange: tick }), " Checked"));
    };
    const faulty = session.draft.entries.filter((entry) => entry.view.faults.length);
    const link = (entry) => el("button.link", { onclick: () => show(entry) }, entry.label);
    const stated = paper.views[0]?.values["other:paper_questions"];
    const onePaper = paper.views.every(({ values }) => values["other:paper"] === paper.views[0].values["other:paper"]);
    const notices = [
      onePaper && stated > paper.views.length && el("div.notice", `The paper has ${stated} questions and this file ${paper.views.length}, so it gets no exam grade. Add the others, or correct “${LABELS["other:paper_questions"]}”.`),
      faulty.length > 0 && el("div.notice.fault", `solve refuses this paper until ${faulty.length > 1 ? "these questions are" : "this question is"} mended:`,
        faulty.slice(0, 30).map(link), faulty.length > 30 && " …"),
      ...paper.notes.map((note) => el("div.notice", note)), ...paper.flags.map(flag),
    ].filter(Boolean);
    fill(byId("whole-paper"), el("summary", `About the whole paper (${notices.length})`), notices).hidden = !notices.length;
  }

  function drawTotals() {
    const { kept, points } = session.draft;
    const left = kept.filter((entry) => session.draft.holds(entry)).length;
    const repeats = kept.filter((entry) => !session.draft.holds(entry) && entry.view.flags.some((key) => key.startsWith("duplicate:"))).length;
    byId("summary").textContent = `${counted(kept.length, "question")} · ${counted(points, "point")} · ${left} flagged`
      + (repeats ? ` · ${repeats} also in another paper, and released once` : "");
  }

  /** Scrolls the list alone: on a phone, the page would follow it. */
  function mark(entry) {
    current?.removeAttribute("aria-current");
    (current = rows.get(entry)).setAttribute("aria-current", true);
    const [row, list] = [current, byId("list")].map((element) => element.getBoundingClientRect());
    if (row.top < list.top || row.bottom > list.bottom) byId("list").scrollBy(0, row.top - list.top - list.height / 3);
  }

  function draw() {
    drawList();
    drawFlags();
    drawTotals();
  }

  return { draw, drawRow, drawTotals, mark };
}

(() => {
  const MERGES = 3; // a file that changes during as many saves in a row is being written by a program
  let [session, open, list, pane] = [null, null, null, null];
  let [loads, askedAgain] = [0, false];

  function report(message, ...more) {
    fill(byId("problem"), message && el("div.notice.fault.row", el("span.grow", message), more));
  }

  function drawStatus(otherwise = "") {
    const { unsaved, checked } = session.draft;
    const parts = [unsaved && counted(unsaved, "question"), checked.size && counted(checked.size, "flag")].filter(Boolean);
    byId("status").textContent = parts.length ? `${parts.join(" and ")} not saved` : otherwise;
    if (session.storageFault) report(session.storageFault);
  }

  const afterTyping = debounced(() => {
    pane.drawPreview();
    list.drawTotals();
  }, 120);

  /** Called for each key, so it draws nothing of the other questions. */
  function edited() {
    if (session.keep()) {
      list.draw();
      list.mark(open);
      follow();
    }
    pane.refresh();
    list.drawRow(open);
    drawStatus();
    afterTyping();
  }

  function remember() {
    const place = new URLSearchParams({ paper: session.name, question: session.draft.entries.indexOf(open) + 1 });
    history.replaceState(null, "", `#${place}`);
  }

  function show(entry) {
    const focused = document.activeElement?.id;
    open = entry;
    pane = questionPane(session, () => open, { show, edited, restructure });
    list.mark(entry);
    Source.draw(session, entry.view);
    remember();
    if (focused) byId(focused)?.focus({ preventScroll: true });
    const main = document.querySelector("main");
    main.scrollBy(0, Math.min(0, byId("question").getBoundingClientRect().top - main.getBoundingClientRect().top));
  }

  function restructure(change) {
    if (session.saving) return;
    const entry = change();
    list.draw();
    show(entry);
    edited();
    byId("editor").querySelector("[data-name=question] textarea").focus();
  }

  /** Draw a draft that has taken the place of `before`, at the same question if it has that. */
  function carryOn(before) {
    const { draft } = session;
    const added = ({ entries }) => entries.filter((entry) => entry.from === null && !entry.removed);
    const sameText = (entry) => entry.meaning("question") === open.meaning("question");
    let same = open.from === null ? undefined : draft.find(open.locator);
    if (draft.entries.includes(open)) same = open;
    same ??= draft.entries.find(sameText) ?? added(draft)[added(before).indexOf(open)];
    const next = same ?? draft.entries[Math.min(before.entries.indexOf(open), draft.entries.length - 1)];
    next.listedFirst ||= open.listedFirst;
    list.draw();
    drawStatus();
    if (!same) return show(next);
    open = same;
    list.mark(open);
    remember();
    pane.refresh();
    pane.drawPreview();
  }

  async function load(name, number) {
    const [turn, next] = [++loads, new Session(name)];
    const mayLeave = () => !session?.storageFault || !session.draft.changed || confirm("Discard the corrections that are not saved?");
    try {
      await next.open();
      if (turn !== loads) return;
      if (mayLeave()) {
        session = next;
        list = overview(session, show, edited);
        report("");
        list.draw();
        show(session.draft.entries[number - 1] ?? session.draft.entries.find((entry) => entry.flags.length + entry.view.faults.length) ?? session.draft.inOrder[0]);
        drawStatus();
      }
    } catch (error) {
      report(error.message);
    }
    if (session) byId("paper").value = session.name;
    for (const option of byId("paper").options) {
      const { questions = [], checked = [] } = new Session(option.value).stored ?? {};
      const waiting = option.value !== session?.name && questions.length + checked.length > 0;
      option.text = option.value + (waiting ? " (not saved)" : "");
    }
  }

  function download() {
    const file = new Blob([JSON.stringify(session.draft.records, null, 2)], { type: "application/json" });
    el("a", { href: URL.createObjectURL(file), download: session.name }).click();
  }

  async function saveAndMerge(its) {
    const drawn = async (step) => {
      const before = { entries: its.draft.entries };
      await step();
      if (its === session) carryOn(before);
    };
    if (!its.draft.changed) return drawn(() => its.merge()); // the status then speaks of the file as it is now
    for (let merges = 0; its.draft.changed; merges++) {
      try {
        return await drawn(() => its.save());
      } catch (error) {
        if (error.status !== 409 || merges >= MERGES) throw error;
        await drawn(() => its.merge());
      }
    }
  }

  /** The page stays live meanwhile, so the cursor keeps its place and no key is lost. */
  async function save() {
    const its = session;
    askedAgain = Boolean(its?.saving);
    if (!its || its.saving) return;
    its.saving = true;
    byId("status").textContent = "Saving…";
    try {
      await saveAndMerge(its);
      report("");
      const faulty = session.draft.entries.filter((entry) => entry.view.faults.length).length;
      drawStatus(faulty ? `Written, but solve refuses ${counted(faulty, "question")}` : "Saved");
    } catch (error) {
      if (its === session) carryOn(its.draft);
      const go = () => session.draft.entries.includes(error.entry) && show(error.entry);
      report(`Not saved${its === session ? "" : `: ${its.name}`}. ${error.message}`, its === session && (error.entry
        ? error.entry !== open && el("button", { onclick: go }, "Go to it")
        : el("button", { onclick: download }, "Download my version")));
    }
    its.saving = false;
    if (askedAgain) save();
    else follow();
  }

  async function follow() {
    const [its, before] = [session, session?.draft];
    if ((await its?.follow()) && its === session) carryOn(before);
  }

  byId("paper").onchange = ({ target }) => load(target.value);
  byId("save").onclick = save;
  addEventListener("storage", debounced(follow, 300));
  for (const event of ["focus", "pageshow", "visibilitychange"]) addEventListener(event, follow);
  addEventListener("focus", () => pane?.drawPreview()); // a figure may have been replaced meanwhile
  addEventListener("beforeunload", (event) => session?.draft.changed && event.preventDefault());
  addEventListener("keydown", (event) => {
    const saves = (event.ctrlKey || event.metaKey) && !event.altKey && (/^[a-z]$/i.test(event.key) ? event.key.toLowerCase() === "s" : event.code === "KeyS");
    const step = event.altKey && { PageUp: "previous", PageDown: "next" }[event.key];
    if (saves || step) event.preventDefault();
    if (saves) save();
    if (step) byId(step)?.click();
  });
  const place = new URLSearchParams(location.hash.slice(1));
  const named = [...byId("paper").options].some((option) => option.value === place.get("paper"));
  load(named ? place.get("paper") : byId("paper").value, named && place.get("question"));
})();
