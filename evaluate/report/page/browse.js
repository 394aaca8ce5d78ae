"use strict";

/** The Scripts view: filters, the questions that pass them, and the open one. */
const Browse = (() => {
  const LIST_STEP = 100;
  const FILTERS = ["model", "vs", "subject", "kind", "verdict", "error", "only", "search", "replies"];
  const VERDICTS = {
    lost: "lost points", wrong: "no points", part: "some points", right: "right", differ: "models differ",
    missing: "missing", "left out": "left out",
  };
  let shown = {}; // the table and filters that are drawn, and their matches: item -> attempts
  let turn = 0; // a slow search or load gives way to a later one
  let typedSearch = null;

  function drawFilters(table, state) {
    const any = (options, word = "any") => [["", word], ...options];
    const same = (values) => [...new Set(values)].filter(Boolean).map((value) => [value, value]);
    const pick = (name, label, options) => {
      const field = chooser(label, options, "", (value) => Route.go({ [name]: value, q: "", show: "" }));
      field.querySelector("select").name = name;
      return field;
    };
    const search = el("input", { type: "search", name: "search", placeholder: "id, text, key or topic" });
    search.oninput = debounced(() => Route.go({ search: (typedSearch = search.value), q: "" }, { replace: true }), 200);
    const replies = el("input", { type: "checkbox", name: "replies" });
    replies.onchange = () => Route.go({ replies: replies.checked && "1", q: "" });
    if (shown.table !== table) {
      fill(byId("filters"),
        pick("model", "Model", any(same(table.models), "all")),
        pick("vs", "Compare with", any(same(table.models), "none")),
        pick("subject", "Subject", any(same(table.items.map((item) => item.question.subject)))),
        pick("kind", "Type", any(same(table.items.map((item) => item.question.kind)))),
        pick("verdict", "Verdict", any(Object.entries(VERDICTS))),
        pick("error", "Error kind", any([["errors", "some error"], ...Object.entries(ERRORS)])),
        pick("only", "Only", any([...Object.entries(TAGS), ["suspect", "suspect key"]], "everything")),
        el("label.field.search", el("span", "Search"), search),
        el("label.check", replies, " in replies too"));
    }
    for (const control of byId("filters").querySelectorAll("[name]")) {
      const value = state[control.name] ?? "";
      if (control.name === "replies") control.checked = Boolean(value);
      else if (control.name !== "search" || value !== typedSearch) control.value = value; // the reader may be typing on
    }
    typedSearch = null;
  }

  function modelsDiffer(item, { model, vs }) {
    const results = new Map();
    for (const attempt of item.attempts.filter(isMarked)) {
      if (model && vs && attempt.model !== model && attempt.model !== vs) continue;
      const result = `${attempt.points} ${attempt.points && attempt.errors}`;
      results.set(attempt.model, [...(results.get(attempt.model) ?? []), result]);
    }
    return new Set([...results.values()].map((samples) => samples.sort().join())).size > 1;
  }

  function hasVerdict(attempt, verdict) {
    if (verdict === "lost") return isMarked(attempt) && (attempt.verdict !== "right" || attempt.errors > 0);
    return !verdict || verdict === "differ" || attempt.verdict === verdict;
  }

  function passing(item, state) {
    const { model, subject, kind, verdict, error, only } = state;
    if ((subject && item.question.subject !== subject) || (kind && item.question.kind !== kind)) return [];
    if ((only === "suspect" && !item.suspect) || (verdict === "differ" && !modelsDiffer(item, state))) return [];
    const tags = [error, only !== "suspect" && only].filter(Boolean);
    return item.attempts.filter((attempt) =>
      (!model || attempt.model === model) &&
      hasVerdict(attempt, verdict) &&
      tags.every((tag) => attempt.tags.includes(tag)));
  }

  /** Null if a later request took over. */
  async function findMatches(table, state, myTurn) {
    const phrase = state.search?.trim();
    const pattern = phrase && new RegExp(phrase.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+"), "i");
    const holds = (...texts) => texts.some((text) => text && pattern.test(text));
    const matches = new Map();
    let nextProgress = 0;
    for (const [place, item] of table.items.entries()) {
      let attempts = passing(item, state);
      if (pattern && attempts.length && !holds(item.key, item.question.text, item.question.topics, ...item.question.answer)) {
        if (!state.replies) continue;
        const texts = await Archive.texts(item);
        if (myTurn !== turn) return null;
        if (performance.now() > nextProgress) {
          nextProgress = performance.now() + 500;
          byId("count").textContent = `Searching… ${Math.floor((100 * place) / table.items.length)}%`;
        }
        attempts = attempts.filter(({ position }) => {
          const { reply, mark, critique } = texts.attempts[position];
          return holds(reply?.text, reply?.reasoning, mark?.reason, critique?.text, ...(mark?.votes ?? []).map((vote) => vote.text));
        });
      }
      if (attempts.length) matches.set(item, attempts);
    }
    return matches;
  }

  /** The attempts that the list and the export stand for: the matches, and those of the model beside them. */
  const listed = (item, { vs }) =>
    [...new Set([...shown.matches.get(item), ...item.attempts.filter(({ model }) => model === vs)])];

  function drawList(state, open, length) {
    const items = [...shown.matches.keys()];
    shown.length = Math.max(length, items.indexOf(open) + 1);
    const entry = (item) => {
      const marked = item.attempts.filter(isMarked);
      const right = marked.filter(({ verdict }) => verdict === "right").length;
      const one = state.model || item.attempts.length === 1;
      const tags = one ? listed(item, state).slice(0, 4).map(pointsTag) : el("span.tag", `${right} of ${marked.length} right`);
      return el("a.entry", { href: Route.link({ q: item.key, show: "" }, state), "aria-current": item === open },
        el("span.row", el("span.id.grow", item.key), tags), el("span.gist.soft", Typeset.gist(item.question.text)));
    };
    const more = el("button", { onclick: () => drawList(state, open, shown.length + 5 * LIST_STEP) }, "Show more");
    const list = fill(byId("list"), items.slice(0, shown.length).map(entry), items.length > shown.length && more);
    const current = list.querySelector("[aria-current=true]");
    const hidden = current && (current.offsetTop < list.scrollTop || current.offsetTop + 60 > list.scrollTop + list.clientHeight);
    if (hidden && open !== shown.open) list.scrollTop = current.offsetTop - list.clientHeight / 2;
  }

  async function drawQuestion(item, state, myTurn) {
    const slow = setTimeout(() => myTurn === turn && fill(byId("question"), el("p.card.soft", "Loading…")), 200);
    const [texts, figures] = await Promise.all([Archive.texts(item), Archive.figures(item.question)])
      .finally(() => clearTimeout(slow));
    if (myTurn !== turn) return;
    const view = new QuestionView(item, texts, figures, Boolean(state.source));
    const preferred = [...(shown.matches.get(item) ?? []), ...item.attempts];
    const attemptOf = (model) => preferred.find((attempt) => attempt.model === model);
    const first = state.show || state.model || (preferred.find(({ model }) => model !== state.vs) ?? preferred[0])?.model;
    const models = [...new Set([first, state.vs])].filter(Boolean);
    const chip = (model) => el("a.button.chip", { href: Route.link({ q: item.key, show: model }), "aria-current": models.includes(model) },
      model, " ", pointsTag(attemptOf(model)));
    const items = [...shown.matches.keys()];
    const step = (by, label, key) => {
      const target = items[items.indexOf(item) + by];
      const onclick = () => Route.go({ q: target.key, show: "" });
      return el("button", { id: `key-${key}`, title: `Press ${key}`, disabled: !target, onclick }, label);
    };
    const source = el("input", { type: "checkbox", checked: Boolean(state.source) });
    source.onchange = () => Route.go({ source: source.checked && "1" });
    fill(byId("question"),
      el("div.row", el("a.button.back", { href: Route.link({ q: "", show: "" }) }, "‹ List"),
        step(-1, "Previous", "k"), step(1, "Next", "j"), el("span.grow"), el("label.soft", source, " Source text")),
      view.question(),
      shown.table.models.length > 1 && el("div.row", shown.table.models.filter(attemptOf).map(chip)),
      el("div.side-by-side", models.map((model) => view.script(model, attemptOf(model)))));
    if (shown.open !== item && byId("question").getBoundingClientRect().top < 0) byId("question").scrollIntoView();
    shown.open = item;
  }

  async function show(table, state) {
    const myTurn = ++turn;
    const filters = JSON.stringify(FILTERS.map((name) => state[name]));
    drawFilters(table, state);
    if (shown.table !== table || shown.filters !== filters) {
      shown = { table };
      byId("export").disabled = true;
      const matches = await findMatches(table, state, myTurn);
      if (myTurn !== turn) return;
      shown = { table, filters, matches, length: LIST_STEP };
    }
    const open = state.q ? table.items.find((item) => item.key === state.q) : shown.matches.keys().next().value;
    byId("scripts").classList.toggle("reading", Boolean(state.q && open));
    byId("count").textContent = `${shown.matches.size.toLocaleString("en")} of ${counted(table.items.length, "question")}`;
    byId("export").disabled = false;
    byId("export").onclick = () => Corrections.download(table, [...shown.matches.keys()].flatMap((item) => listed(item, state)));
    drawList(state, open, shown.length);
    if (open) return drawQuestion(open, state, myTurn);
    const why = state.q ? `This table has no question “${state.q}”.` : "No question passes these filters.";
    fill(byId("question"), el("p.card", why, " ", el("a", { href: Route.link({ table: table.name, view: "scripts" }, {}) }, "Show all")));
  }

  addEventListener("keydown", (event) => {
    const busy = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select");
    if (!busy && !byId("scripts").hidden) byId(`key-${event.key}`)?.click();
  });

  return { show };
})();
