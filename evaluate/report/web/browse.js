"use strict";

/** The Scripts view: the questions that pass the filters, and the open one. */
const Browse = (() => {
  const { table } = Archive;
  const LIST_STEP = 100;
  let shown = {}; // the filters that are drawn, their `search`, and their `matches`: item -> attempts
  let turn = 0; // a slow search or load gives way to a later one

  /** The attempts that the list and the export stand for: the matches, and those of the model beside them. */
  const listed = (item, { vs }) =>
    [...new Set([...shown.matches.get(item), ...item.attempts.filter(({ model }) => model === vs)])];
  const lit = (element) => shown.search?.highlight(element) ?? element;

  function entry(item, state) {
    const marked = item.attempts.filter(isMarked);
    const right = marked.filter(({ verdict }) => verdict === "right").length;
    const tagsOf = (model) => listed(item, state).filter((one) => one.model === model).slice(0, 4).map(pointsTag);
    const [named, compared] = [state.model ?? (item.attempts.length === 1 && item.attempts[0].model), state.model && state.vs];
    const notes = shown.matches.get(item).flatMap((one) => [Corrections.of(one)?.note, one.override?.note]);
    const excerpt = shown.search && [item.text, ...notes].map((text) => text && shown.search.excerpt(text)).find(Boolean);
    return el("a.entry", { href: Route.link(Route.question(item.key), state), "aria-current": item === shown.open, item },
      el("span.row", lit(el("span.id.grow", item.key)),
        item.attempts.some(Corrections.of) && el("span.tag.pending", "pending"),
        !compared && (named ? tagsOf(named) : el("span.tag", `${right} of ${marked.length} right`))),
      lit(el("span.gist.soft", excerpt || Typeset.gist(item.text))),
      compared && [...new Set([state.model, state.vs])].map((model) => el("span.row.score", el("span.grow", model), tagsOf(model))));
  }

  function drawList(state, length = shown.length) {
    const items = [...shown.matches.keys()];
    shown.length = Math.max(length, items.indexOf(shown.open) + 1);
    const more = el("button", { onclick: () => drawList(state, shown.length + 5 * LIST_STEP) }, "Show more");
    fill(byId("list"), items.slice(0, shown.length).map((item) => entry(item, state)), items.length > shown.length && more);
  }

  const entryOf = (item) => [...byId("list").children].find((one) => item && one.item === item);

  function keepInList(item) {
    const [list, current] = [byId("list"), entryOf(item)];
    const hidden = current && (current.offsetTop < list.scrollTop || current.offsetTop + 60 > list.scrollTop + list.clientHeight);
    if (hidden) list.scrollTop = current.offsetTop - list.clientHeight / 2;
  }

  async function drawQuestion(item, state, myTurn) {
    const slow = setTimeout(() => myTurn === turn && fill(byId("question"), el("p.card.soft", "Loading…")), 200);
    const [texts, figures] = await Promise.all([Archive.texts(item).catch((error) => ({ error })), Archive.figures(item)]);
    clearTimeout(slow);
    if (myTurn !== turn) return;
    const view = new QuestionView(item, texts, figures, Boolean(state.source), shown.search);
    const preferred = [...(shown.matches.get(item) ?? []), ...item.attempts];
    const attemptOf = (model, sample) => {
      const own = preferred.filter((attempt) => attempt.model === model);
      return own.find((attempt) => String(attempt.sample) === sample) ?? own[0];
    };
    const first = state.show || state.model || (preferred.find(({ model }) => model !== state.vs) ?? preferred[0])?.model;
    const sides = [[first, "sample"], [state.vs !== first && state.vs, "vsSample"]].filter(([model]) => model);
    const chip = (model) => {
      const side = sides.find(([one]) => one === model);
      return el("a.button.chip", { href: Route.link({ q: item.key, show: model, sample: "" }), "aria-current": Boolean(side) },
        model, " ", pointsTag(attemptOf(model, state[side?.[1]])));
    };
    const items = [...shown.matches.keys()];
    const step = (by, label, key) => {
      const target = items[items.indexOf(item) + by];
      const stays = shown.matches.get(target)?.some(({ model }) => model === state.show);
      const onclick = () => Route.go({ ...Route.question(target.key), show: stays && state.show });
      return el("button", { id: `key-${key}`, title: `Press ${key}`, disabled: !target, onclick }, label);
    };
    const source = el("input", { type: "checkbox", checked: Boolean(state.source) });
    source.onchange = () => Route.go({ source: source.checked && "1" });
    fill(byId("question"),
      el("div.row", el("a.button.back", { href: Route.link(Route.question("")) }, "‹ List"),
        step(-1, "Previous", "k"), step(1, "Next", "j"), el("span.grow"), el("label.soft", source, " Source text")),
      view.question(),
      table.models.length > 1 && el("div.row", table.models.filter((model) => attemptOf(model)).map(chip)),
      el("div.side-by-side", sides.map(([model, name]) => view.script(model, attemptOf(model, state[name]), name))));
    if (shown.read !== item && byId("question").getBoundingClientRect().top < 0) byId("question").scrollIntoView();
    shown.read = item;
  }

  /** On a narrow screen the list and a question take turns, and the list comes back where it was left. */
  function showListOrQuestion(reading) {
    const isNarrow = () => !byId("listing").offsetParent;
    const [wasReading, top] = [isNarrow(), scrollY];
    byId("scripts").classList.toggle("reading", reading);
    if (!wasReading && isNarrow()) {
      shown.top = top;
      scrollTo(0, 0);
    } else if (wasReading && !reading) {
      scrollTo(0, shown.top ?? 0);
      const box = entryOf(shown.open)?.getBoundingClientRect();
      if (box && (box.bottom < 0 || box.top > innerHeight)) entryOf(shown.open).scrollIntoView({ block: "center" });
    }
  }

  async function show(state) {
    const [myTurn, filters] = [++turn, Filters.of(state)];
    Filters.draw(state);
    if (shown.filters !== filters) {
      shown = {};
      byId("export").disabled = true;
      const search = state.search?.trim() ? await Maths.ready.then(() => new Search(state.search.trim())) : null;
      const matches = await Filters.matches(state, search, () => myTurn === turn).catch((error) => {
        if (myTurn !== turn) return;
        for (const id of ["list", "count", "question"]) fill(byId(id));
        fill(byId("list"), el("p.notice", error.message));
        byId("scripts").classList.remove("reading");
      });
      if (!matches || myTurn !== turn) return;
      shown = { filters, search, matches, length: LIST_STEP };
    }
    // With no question named, a wide screen shows the first, and a narrow one marks the last that was read.
    const asked = table.items.find((item) => item.key === state.q);
    const returning = !state.q && !byId("listing").offsetParent && shown.open;
    shown.open = state.q ? asked : returning || shown.matches.keys().next().value;
    byId("count").textContent = `${shown.matches.size.toLocaleString("en")} of ${counted(table.items.length, "question")}`;
    byId("export").disabled = false;
    byId("export").onclick = () => Corrections.download([...shown.matches.keys()].flatMap((item) => listed(item, state)));
    drawList(state);
    showListOrQuestion(Boolean(asked));
    keepInList(shown.open);
    if (shown.open) return drawQuestion(shown.open, state, myTurn);
    const why = state.q ? `This table has no question “${state.q}”.` : "No question passes these filters.";
    fill(byId("question"), el("p.card", why, " ", el("a", { href: Route.link({ view: "scripts" }, {}) }, "Show all")));
  }

  Corrections.watch(() => {
    const state = Route.read();
    if (!byId("scripts").hidden && shown.matches) entryOf(shown.open)?.replaceWith(entry(shown.open, state));
    else shown.filters = null; // what passes may have changed
    for (const holder of document.querySelectorAll(".script .waiting")) fill(holder, Correcting.tag(holder.attempt));
  });

  addEventListener("keydown", (event) => {
    const busy = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input:not([type=checkbox]), select");
    if (!busy && !byId("scripts").hidden) byId(`key-${event.key}`)?.click();
  });

  return { show };
})();
