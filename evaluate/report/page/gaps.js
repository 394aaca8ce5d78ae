"use strict";

/** The paired comparisons: a matrix of every gap, and one pair in words. */
function showGaps(holder, table, chosen) {
  const signed = (value) => (value <= -0.05 ? "−" : "+") + Math.abs(value).toFixed(1);
  const figures = Object.keys(table.figureNames).filter((name) => table.comparisons.some((one) => one.figure === name));
  chosen ??= { ...table.comparisons[0], figure: figures.includes(table.rankedBy) ? table.rankedBy : figures[0] };
  const choose = (changes) => showGaps(holder, table, { ...chosen, ...changes });

  function compare(first, second) {
    const between = (a, b) =>
      table.comparisons.find((one) => one.figure === chosen.figure && one.first === a && one.second === b);
    const reversed = between(second, first);
    if (!reversed?.difference) return reversed ?? between(first, second);
    const { value, low, high } = reversed.difference;
    return { ...reversed, difference: { value: -value, low: -high, high: -low } };
  }

  function cell(first, second) {
    const found = compare(first, second);
    if (!found?.difference) return el("td");
    const look = found.tied ? "tied" : found.difference.value > 0 ? "right" : "wrong";
    const attributes = {
      title: `${first} against ${second}`,
      "aria-pressed": first === chosen.first && second === chosen.second,
      onclick: () => choose({ first, second }),
    };
    return el("td", el(`button.${look}`, attributes, signed(found.difference.value), found.tied ? "" : "*"));
  }

  function inWords() {
    const { first, second } = chosen;
    const found = compare(first, second);
    if (!found?.difference) return el("p", `${first} and ${second} have no question in common with this figure.`);
    const { value, low, high } = found.difference;
    const [ahead, behind] = value > 0 ? [first, second] : [second, first];
    const p = found.corrected_p < 0.001 ? "< 0.001" : `= ${found.corrected_p?.toFixed(3)}`;
    const scripts = { table: table.name, view: "scripts", model: first, vs: second, verdict: "differ" };
    return [
      el("p.finding", found.tied ? `${first} and ${second} are tied.` : `${ahead} is ahead of ${behind}.`),
      el("p", `${first} minus ${second} is ${signed(value)} percentage points (95% interval ${signed(low)} to `,
        `${signed(high)}) on ${counted(found.questions, "question")}; corrected p ${p}.`),
      found.caveats.map((caveat) => el("p.notice", caveat)),
      el("a", { href: Route.link(scripts, {}) }, "Read the questions on which they differ"),
    ];
  }

  const matrix = el("table.matrix",
    el("tr", el("th"), table.models.map((model, place) => el("th", { title: model }, place + 1))),
    table.models.map((first, place) =>
      el("tr", el("th.name", { title: first }, el("span.soft", `${place + 1} `), first), table.models.map((second) => cell(first, second)))));
  const scrolled = holder.querySelector(".scroll")?.scrollLeft ?? 0;
  fill(holder,
    el("div.pair",
      chooser("Figure", figures.map((name) => [name, table.figureNames[name]]), chosen.figure, (figure) => choose({ figure })),
      inWords()),
    el("div", el("div.scroll", matrix), el("p.soft", "Row minus column; * is significant, and the rest are ties. Choose a cell to read about it.")));
  holder.querySelector(".scroll").scrollLeft = scrolled;
}
