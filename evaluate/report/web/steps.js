"use strict";

/** A reply's marks, step by step. `view` is the QuestionView that has its texts. */
const Steps = (() => {
  const tag = ({ verifier }, points) => [verifier, " ", el("span.tag", counted(+shortNumber(points), "point"))];

  /** What a verifier who gave the step's points wrote is shown. What the others wrote is folded. */
  function step(view, award, judged) {
    const { number, part, criterion } = award.step;
    const [at, votes] = [number - 1, judged?.votes ?? []];
    const citing = votes.filter(({ cited }) => cited[at]);
    const agreeing = citing.filter(({ awards }) => awards[at] === judged.awards[at]);
    const lead = agreeing.find(({ awards }) => String(awards) === String(judged.awards)) ?? agreeing[0];
    const { override } = award;
    return el("div.step",
      el("div.name", `Step ${number}`, el("span.soft", part)),
      el("div",
        el("div.criterion", view.text(criterion)),
        override && el("p.notice", "A person marked this step", judged && `, where the judges gave ${shortNumber(judged.awards[at])}`,
          override.note ? `: ${override.note}` : "."),
        lead && el("div.cited", el("span.soft", lead.verifier), view.text(lead.cited[at])),
        citing.filter((vote) => vote !== lead).map((vote) => view.folded(tag(vote, vote.awards[at]), vote.cited[at])),
        Correcting.form(award)),
      el("div.earned", pointsTag(award), votes.length > 1 && el("span.soft", votes.map(({ awards }) => shortNumber(awards[at])).join(" · ")),
        el("span.waiting", { attempt: award }, Correcting.tag(award))));
  }

  function body(view, attempt) {
    const [{ steps, override }, { steps: judged, problem }] = [attempt, view.texts.attempts?.[attempt.position] ?? {}];
    if (!steps) return el("p.notice", "This reply has no step marks yet. ", problem);
    const isWhole = typeof override?.points === "number" && !steps.awards.some((award) => award.override);
    return [
      steps.awards.map((award) => step(view, award, judged)),
      isWhole && el("p.notice", `A person gave the whole reply ${shortNumber(override.points)}, which counts here too.`),
      el("p.soft", judged && `${judged.reason[0]?.toUpperCase() ?? ""}${judged.reason.slice(1).replace(/\.?$/, ". ")}`,
        steps.awards.length > 0 && `The marking scheme is ${steps.origin}.`),
      judged?.votes.filter(({ text }) => text).map((vote) => view.folded(tag(vote, vote.awards.reduce((sum, one) => sum + one)), vote.text)),
    ];
  }

  /** Under Scripts, where a choice's mark says it all unless the paper gives it other points. */
  function section(view, attempt) {
    const { steps } = attempt;
    if (!Archive.table.stepMarks.length || (steps && !steps.awards.length && steps.points === attempt.points)) return null;
    return [el("h4", "Marks for steps ", steps && pointsTag(steps)), body(view, attempt)];
  }

  return { section, body };
})();

/** The Marked paper view: one model's sitting of one paper, laid out to be printed. */
const MarkedPaper = (() => {
  const { table } = Archive;
  const AT_FIRST = 60; // questions; a dataset that names no papers has thousands
  const items = new Map(table.items.map((item) => [item.key, item]));
  let turn = 0;

  const marksOf = (attempt) => (attempt.steps ? pointsTag(attempt.steps) : el("span.tag", isMarked(attempt) ? "no step marks" : attempt.verdict));

  const labelled = (label, content) => el("div.labelled", el("h4", label), content);

  function question(view, attempt, number, isPassedOver) {
    const { item, texts, figures } = view;
    const { reply, problem } = texts.attempts?.[attempt.position] ?? {};
    const link = Route.link({ view: "scripts", q: item.key, show: attempt.model, sample: String(attempt.sample) }, {});
    return el("section.card.script",
      el("div.row", el("h3.grow", `${number}. `, el("a.soft", { href: link }, item.key)),
        isPassedOver && el("span.tag", "an elective that does not count"), marksOf(attempt)),
      Typeset.question(item.text, figures),
      item.answer.length > 0 && labelled("Key", el("div.row.key", item.answer.map((part) => view.answer(part)))),
      labelled("Reply", reply?.text.trim() ? view.text(reply.text) : el("p.soft", texts.error?.message || reply?.refusal || problem || "There is none.")),
      reply && isMarked(attempt) && Steps.body(view, attempt));
  }

  async function show(state) {
    const [myTurn, place] = [++turn, byId("paper")];
    const paper = table.papers.find(({ name }) => name === state.paper) ?? table.papers[0];
    const model = table.models.includes(state.model) ? state.model : table.models[0];
    const samples = paper.keys.map((key) => items.get(key).attempts.filter((attempt) => attempt.model === model));
    const repeats = Math.max(...samples.map(({ length }) => length));
    const sample = Math.min(Math.max(parseInt(state.sample) || 0, 0), repeats - 1);
    const attempts = samples.map((own) => own[sample % own.length]);
    const grade = paper.grades[model];
    const sitting = grade?.sittings[sample];
    const isPassedOver = ({ item }) => Boolean(sitting?.passed_over.includes(item.key));
    const shown = state.all ? attempts : attempts.slice(0, AT_FIRST);
    const numberOf = (at) => paper.numbers[at] || at + 1;
    const choose = (label, name, options, value) => options.length > 1 && chooser(label, options, value, (chosen) => Route.go({ [name]: chosen }));
    const print = el("button.primary", { disabled: true, onclick: () => window.print() }, "Print");
    fill(place,
      el("section.card.filters.controls",
        choose("Paper", "paper", table.papers.map(({ name }) => [name, name]), paper.name),
        choose("Model", "model", table.models.map((name) => [name, name]), model),
        choose("Sample", "sample", Array.from({ length: repeats }, (_, at) => [String(at), at + 1]), String(sample)),
        el("span.grow"), print),
      el("section.card.cover",
        el("div.row", el("div.grow", el("h2", paper.name), el("p.soft", model, repeats > 1 && `, sample ${sample + 1} of ${repeats}`)),
          sitting && el("p.grade", `${shortNumber(sitting.points)} of ${shortNumber(paper.total)}`)),
        !sitting && el("p.notice", `No exam grade: ${grade?.why_none || paper.why_none}.`),
        el("div.tally", shown.map((attempt, at) => el(isPassedOver(attempt) ? "s" : "div", el("span.soft", numberOf(at)), marksOf(attempt)))),
        el("p.soft", table.paperNotes[table.models.indexOf(model)])));
    for (const [at, attempt] of shown.entries()) {
      const { item } = attempt;
      const [texts, figures] = await Promise.all([Archive.texts(item).catch((error) => ({ error })), Archive.figures(item)]);
      if (myTurn !== turn) return;
      place.append(question(new QuestionView(item, texts, figures, false, null), attempt, numberOf(at), isPassedOver(attempt)));
    }
    if (shown.length < attempts.length) {
      place.append(el("p.card", `These are the first ${AT_FIRST} of ${counted(attempts.length, "question")}. `, el("a", { href: Route.link({ all: "1" }) }, "Show all")));
    }
    await Maths.settled();
    print.disabled = false;
  }

  return { show };
})();
