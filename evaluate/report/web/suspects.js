"use strict";

/** The key beside the answer that most models gave instead. */
function suspectFacts(item, answer = Typeset.answer) {
  const { answer: theirs, models, answered } = item.suspect;
  const link = (model) => el("a", { href: Route.link({ view: "scripts", only: "suspect", q: item.key, show: model }, {}) }, model);
  return [
    el("dt", "their answer"), el("dd", answer(theirs)),
    el("dt", `given by ${models.length} of ${answered}`), el("dd", models.map((model, place) => [place > 0 && ", ", link(model)])),
  ];
}

/** The Suspect keys view, in the order in which Next goes through them. */
async function showSuspects(holder) {
  const STEP = 30;
  const waiting = Archive.table.items.filter((item) => item.suspect);
  const more = el("button", { hidden: true, onclick: draw }, "Show more");

  async function draw() {
    const items = waiting.splice(0, STEP);
    const figures = await Promise.all(items.map(Archive.figures));
    more.before(...items.map((item, place) => el("div.suspect",
      el("h3", el("a", { href: Route.link({ view: "scripts", only: "suspect", q: item.key }, {}) }, item.key)),
      Typeset.question(item.text, figures[place]),
      el("dl.facts.mark", el("dt", "key"), el("dd", item.answer.map(Typeset.answer)), suspectFacts(item)))));
    more.hidden = !waiting.length;
  }

  fill(holder, more);
  await draw();
}
