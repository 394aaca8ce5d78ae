"use strict";

const TAGS = {
  split: "split panel",
  panel: "marked by the panel",
  overridden: "overridden",
  truncated: "truncated",
  refused: "refused",
  unboxed: "no boxed answer",
};
const ERRORS = { CIE: "misread condition (CIE)", LAE: "unfounded assumption (LAE)", DRE: "wrong step (DRE)" };

const isMarked = ({ verdict }) => ["right", "part", "wrong"].includes(verdict);
const shortNumber = (value) => String(Math.round(value * 100) / 100);

/** An attempt's points, coloured by its verdict. */
function pointsTag({ verdict, points, errors, item }) {
  if (!isMarked({ verdict })) return el("span.tag", verdict);
  const sign = { right: "✓", part: "◐", wrong: "✗" }[verdict];
  const flawed = points > 0 && errors > 0; // the exam score takes points off for these
  return el(`span.tag.${flawed ? "part" : verdict}`,
    `${sign} ${shortNumber(points)}/${shortNumber(item.question.points)}`, flawed && `, ${counted(errors, "error")}`);
}

/** One open question: its text, its key, and one or two models' marked scripts. */
class QuestionView {
  constructor(item, texts, figures, asSource) {
    Object.assign(this, { item, texts, figures, asSource });
  }

  text(source) {
    return this.asSource ? el("div.source", source) : Typeset.text(source);
  }

  answer(source) {
    return this.asSource ? el("div.source", source) : Typeset.answer(source);
  }

  /** Long texts are typeset only when they are unfolded. */
  folded(summary, source, open = false) {
    const details = el("details", { open }, el("summary", summary), open && this.text(source));
    if (!open) details.addEventListener("toggle", () => details.append(this.text(source)), { once: true });
    return details;
  }

  question() {
    const { question, key, suspect } = this.item;
    const facts = [question.subject, question.kind, counted(question.points, "point"), question.topics];
    const seen = { photo: "a picture of this question", exam: "pictures of the whole paper" }[question.mode];
    const parts = question.answer.map((part) => this.answer(part));
    return el("section.card.question",
      el("h2", el("a", { href: location.hash, title: "A link to this question" }, key)),
      el("p.soft", facts.filter(Boolean).join(" · "), seen && ` · the models saw ${seen}, not this text`),
      this.asSource && el("div.source", question.text),
      Typeset.question(this.asSource ? "" : question.text, this.figures),
      el("h4", "Key"),
      el("div.key", parts.length > 1 ? el("ol", parts.map((part) => el("li", part))) : parts[0] ?? "None is given."),
      suspect && el("p.notice", "Most models agree on another answer, so check this key."),
      this.texts.solution && this.folded("Reference solution", this.texts.solution));
  }

  script(model, attempt) {
    const card = el("section.card.script");
    if (!attempt) return fill(card, el("h3", model), el("p.soft", "This model did not sit this question."));
    const { reply, mark, override, critique, whyLeftOut } = this.texts.attempts[attempt.position];
    const samples = this.item.attempts.filter((other) => other.model === model);
    const pick = (other) => {
      const onclick = () => card.replaceWith(this.script(model, other));
      return el("button.chip", { onclick, "aria-current": other === attempt }, `Sample ${other.sample + 1} `, pointsTag(other));
    };
    const before = mark ? `from ${shortNumber(mark.points)} ` : "";
    return fill(card,
      el("div.row", el("h3.grow", model),
        attempt.tags.filter((tag) => tag in TAGS && tag !== "panel").map((tag) => el("span.tag", TAGS[tag])),
        pointsTag(attempt)),
      samples.length > 1 && el("div.row", samples.map(pick)),
      override && el("p.notice", `Overridden ${before}to ${shortNumber(override.points)}`, override.note ? `: ${override.note}` : "."),
      whyLeftOut && el("p.notice", `Not counted: ${whyLeftOut}`),
      mark ? this.mark(mark) : el("p.soft", reply ? "This reply is not marked." : "There is no reply yet."),
      critique && this.critique(critique, attempt),
      reply && [this.reply(reply), Corrections.form(attempt, override)]);
  }

  mark({ extracted, reason, marked_by, votes, figures }) {
    const measured = Object.entries(figures).map(([name, value]) => [el("dt", name.replaceAll("_", " ")), el("dd", value)]);
    const vote = ({ verifier, right, parts, points, text }) => {
      const look = right === parts ? "right" : right ? "part" : "wrong";
      const tag = el(`span.tag.${look}`, `${right} of ${counted(parts, "part")}, ${counted(+shortNumber(points), "point")}`);
      return this.folded([verifier, " ", tag], text);
    };
    return [
      el("dl.facts.mark",
        el("dt", "answer read"), el("dd", extracted ? this.answer(extracted) : el("span.soft", "none")),
        el("dt", `marked by ${marked_by}`), el("dd", reason),
        measured),
      votes.length > 0 && [el("h4", "Votes"), votes.map(vote)],
    ];
  }

  critique({ critic, errors, text }, { tags, points }) {
    const kinds = tags.filter((tag) => tag in ERRORS).map((tag) => [" ", el("span.tag.wrong", ERRORS[tag])]);
    const count = el(`span.tag.${errors ? "wrong" : "right"}`, errors ? counted(errors, "error") : "no error");
    const effect = points > 0 && errors > 0 && el("span.aside", "errors lower the exam score (OES), not these points");
    return [el("h4", "Critique ", effect), this.folded([critic, " ", count, kinds], text, errors > 0)];
  }

  reply({ text, reasoning, refusal, tokens, seconds, cost }) {
    const facts = [tokens !== null && counted(tokens, "token"), seconds && `${seconds.toFixed(1)} s`, cost && `$${cost.toFixed(4)}`];
    return [
      el("h4", "Reply ", el("span.aside", facts.filter(Boolean).join(" · "))),
      refusal && el("p.notice", `Refused: ${refusal}`),
      reasoning && this.folded("Thinking, which is not marked", reasoning),
      el("div.reply", text.trim() ? this.text(text) : el("p.soft", "The reply is empty.")),
    ];
  }
}
