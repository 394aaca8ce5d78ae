"use strict";

/** What the results need beyond their HTML, in the report and on the public page. */
function showResults(table, state) {
  for (const save of document.querySelectorAll("a.save")) save.href = save.closest("figure").querySelector("img").src;
  if (byId("gaps")) showGaps(byId("gaps"), table, state);
  for (const link of document.querySelectorAll("a[data-section]")) {
    link.href = Route.link({ section: link.dataset.section });
    link.onclick = () => byId(link.dataset.section).scrollIntoView(); // the address may not change
  }
  // An address leads to the section that it names, or to the comparison. One that is in view already stays as it is.
  const section = byId(state.section ?? (state.first ? "comparisons" : "leaderboard"));
  const { top, bottom } = section?.getBoundingClientRect() ?? {};
  if (bottom < 80 || top > innerHeight - 80) section.scrollIntoView();
}

/** The paired comparisons: a matrix of every gap, and the pair that the address names in words. */
function showGaps(holder, table, state) {
  const comparisons = table.comparisons.map(([first, second, figure, questions, difference, p, tied, caveats]) => (
    { first: table.models[first], second: table.models[second], figure: table.figures[figure][0], questions, difference, p, tied, caveats }
  ));
  const signed = (value) => (value <= -0.05 ? "−" : "+") + Math.abs(value).toFixed(1);
  const figures = table.figures.filter(([name]) => comparisons.some((one) => one.figure === name));
  const isPair = state.first !== state.second && [state.first, state.second].every((model) => table.models.includes(model));
  const { first, second } = isPair ? state : comparisons[0];
  const chosen = { first, second, figure: (figures.find(([name]) => name === state.figure) ?? figures[0])[0] };
  const choose = (changes) => Route.go({ ...chosen, ...changes, section: "" });
  const pairs = new Map(comparisons.filter(({ figure }) => figure === chosen.figure).map((one) => [`${one.first}\0${one.second}`, one]));

  function compare(first, second) {
    const reversed = pairs.get(`${second}\0${first}`);
    if (!reversed?.difference) return reversed ?? pairs.get(`${first}\0${second}`);
    const [value, low, high] = reversed.difference;
    return { ...reversed, difference: [-value, -high, -low] };
  }

  function cell(first, second) {
    const found = compare(first, second);
    if (!found?.difference) return el("td");
    const look = found.tied ? "tied" : found.difference[0] > 0 ? "right" : "wrong";
    const attributes = {
      title: `${first} against ${second}`,
      "aria-pressed": first === chosen.first && second === chosen.second,
      onclick: () => choose({ first, second }),
    };
    return el("td", el(`button.${look}`, attributes, signed(found.difference[0]), found.tied ? "" : "*"));
  }

  function inWords() {
    const found = compare(first, second);
    if (!found?.difference) return el("p", `${first} and ${second} cannot be compared on this figure.`);
    const [value, low, high] = found.difference;
    const [ahead, behind] = value > 0 ? [first, second] : [second, first];
    const p = found.p < 0.001 ? "< 0.001" : `= ${found.p.toFixed(3)}`;
    const scripts = { view: "scripts", model: first, vs: second, verdict: "differ" };
    return [
      el("p.finding", found.tied ? `${first} and ${second} are tied.` : `${ahead} is ahead of ${behind}.`),
      el("p", `${first} minus ${second} is ${signed(value)} percentage points (95% interval ${signed(low)} to `,
        `${signed(high)}) on ${counted(found.questions, "question")}; corrected p ${p}.`),
      found.caveats.map((caveat) => el("p.notice", table.caveats[caveat])),
      table.items && el("a", { href: Route.link(scripts, {}) }, "Read the questions on which they differ"),
    ];
  }

  const models = table.models.filter((model) => [...pairs.values()].some((pair) => model === pair.first || model === pair.second));
  const matrix = el("table.matrix",
    el("tr", el("th"), models.map((model, place) => el("th", { title: model }, place + 1))),
    models.map((first, place) =>
      el("tr", el("th.name", el("span.soft", `${place + 1} `), first), models.map((second) => cell(first, second)))));
  const scrolled = holder.querySelector(".scroll")?.scrollLeft ?? 0;
  fill(holder,
    el("div.pair",
      chooser("Figure", figures, chosen.figure, (figure) => choose({ figure })),
      inWords()),
    el("div", el("div.scroll", matrix), el("p.soft", "Row minus column; * is significant, and the rest are ties. Choose a cell to read about it.")));
  holder.querySelector(".scroll").scrollLeft = scrolled;
}
