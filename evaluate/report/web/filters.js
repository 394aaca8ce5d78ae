"use strict";

/** The filters of the Scripts view, and the attempts that pass them. */
const Filters = (() => {
  const { table } = Archive;
  const NAMES = ["model", "vs", "subject", "kind", "verdict", "error", "only", "search", "replies"];
  const VERDICTS = {
    lost: "lost points", wrong: "no points", part: "some points", right: "right", differ: "models differ",
    missing: "missing", undecided: "undecided", "left out": "left out",
  };
  const ONLY = { ...TAGS, suspect: "suspect key", pending: "pending correction" };
  let typedSearch = null;

  function build() {
    const any = (options, word = "any") => [["", word], ...options];
    const same = (values) => [...new Set(values)].filter(Boolean).map((value) => [value, value]);
    const pick = (name, label, options) => {
      const field = chooser(label, options, "", (value) => Route.go({ [name]: value, ...Route.question("") }));
      field.querySelector("select").name = name;
      return field;
    };
    const search = el("input", { type: "search", name: "search", placeholder: "id, text, key, topic or note" });
    search.oninput = debounced(() => Route.go({ search: (typedSearch = search.value), ...Route.question("") }, { replace: true }), 200);
    const replies = el("input", { type: "checkbox", name: "replies" });
    replies.onchange = () => Route.go({ replies: replies.checked && "1", ...Route.question("") });
    fill(byId("filters"),
      pick("model", "Model", any(same(table.models), "all")),
      pick("vs", "Compare with", any(same(table.models), "none")),
      pick("subject", "Subject", any(same(table.items.map((item) => item.subject)))),
      pick("kind", "Type", any(same(table.items.map((item) => item.kind)))),
      pick("verdict", "Verdict", any(Object.entries(VERDICTS))),
      pick("error", "Error kind", any([["errors", "some error"], ...Object.entries(ERRORS)])),
      pick("only", "Only", any(Object.entries(ONLY), "everything")),
      el("label.field.search", el("span", "Search"), search),
      el("label.check", replies, " in replies too"));
  }

  function draw(state) {
    if (!byId("filters").firstChild) build();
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
      const result = `${attempt.points} ${attempt.points && (attempt.errors ?? 0)}`;
      results.set(attempt.model, [...(results.get(attempt.model) ?? []), result]);
    }
    return new Set([...results.values()].map((samples) => samples.sort().join())).size > 1;
  }

  function hasVerdict(attempt, verdict) {
    if (verdict === "lost") return isMarked(attempt) && (attempt.verdict !== "right" || attempt.errors > 0);
    return !verdict || verdict === "differ" || attempt.verdict === verdict;
  }

  function isOnly(attempt, only) {
    if (only === "suspect") return attempt.item.suspect?.models.includes(attempt.model);
    return only === "pending" ? Corrections.of(attempt) : !only || attempt.tags.includes(only);
  }

  function passing(item, state) {
    const { model, subject, kind, verdict, error, only } = state;
    if ((subject && item.subject !== subject) || (kind && item.kind !== kind)) return [];
    if (verdict === "differ" && !modelsDiffer(item, state)) return [];
    return item.attempts.filter((attempt) =>
      (!model || attempt.model === model) && hasVerdict(attempt, verdict) && isOnly(attempt, only) && (!error || attempt.tags.includes(error)));
  }

  async function found(item, attempts, search, inReplies) {
    if (search.finds(item.key, item.text, item.topics, ...item.answer)) return attempts;
    const texts = inReplies && await Archive.texts(item);
    if (texts && search.finds(texts.solution)) return attempts;
    return attempts.filter((attempt) => {
      const { reply, mark, critique } = texts ? texts.attempts[attempt.position] : {};
      const judges = [...(mark?.votes ?? []), mark?.reading, critique].map((judge) => judge?.text);
      return search.finds(attempt.override?.note, Corrections.of(attempt)?.note, reply?.text, reply?.reasoning, mark?.reason, ...judges);
    });
  }

  /** Item -> its attempts that pass. It gives up, with null, once `isWanted()` is false. */
  async function matches(state, search, isWanted) {
    const passed = new Map();
    let nextProgress = performance.now() + 300;
    for (const [place, item] of table.items.entries()) {
      let attempts = passing(item, state);
      if (search && attempts.length) attempts = await found(item, attempts, search, state.replies);
      if (!isWanted()) return null;
      if (performance.now() > nextProgress) {
        nextProgress = performance.now() + 500;
        byId("count").textContent = `Searching… ${Math.floor((100 * place) / table.items.length)}%`;
      }
      if (attempts.length) passed.set(item, attempts);
    }
    return passed;
  }

  return { draw, matches, of: (state) => JSON.stringify(NAMES.map((name) => state[name])) };
})();
