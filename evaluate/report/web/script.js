"use strict";

const TAGS = {
  split: "split panel",
  panel: "marked by the panel",
  reader: "read by a model",
  overridden: "overridden",
  truncated: "truncated",
  refused: "refused",
  unboxed: "no boxed answer",
};
const DECIDERS = { reader: "read by a model, marked by rule", "--missing zero": "counted as wrong" };
const NO_REASON = "It gave no reason.";
const ERRORS = { CIE: "misread condition (CIE)", LAE: "unfounded assumption (LAE)", DRE: "wrong step (DRE)" };

const isMarked = ({ verdict }) => ["right", "part", "wrong"].includes(verdict);
const shortNumber = (value) => String(Math.round(value * 100) / 100);

/** An attempt's points, coloured by its verdict. */
function pointsTag({ verdict, points, errors, item }) {
  if (!isMarked({ verdict })) return el("span.tag", verdict);
  const sign = { right: "✓", part: "◐", wrong: "✗" }[verdict];
  const flawed = points > 0 && errors > 0; // the exam score takes points off for these
  return el(`span.tag.${flawed ? "part" : verdict}`,
    `${sign} ${shortNumber(points)}/${shortNumber(item.points)}`, flawed && `, ${counted(errors, "error")}`);
}

/** One open question: its text, its key, and one or two models' marked scripts. Without its texts it has their `error`. */
class QuestionView {
  constructor(item, texts, figures, asSource, search) {
    Object.assign(this, { item, texts, figures, asSource, search });
  }

  lit(element) {
    return this.search?.highlight(element) ?? element;
  }

  text(source) {
    return this.lit(this.asSource ? el("div.source", source) : Typeset.text(source));
  }

  answer(source) {
    return this.lit(this.asSource ? el("div.source", source) : Typeset.answer(source));
  }

  /** Long texts are typeset only when they are unfolded, as they are when the search finds something in them. */
  folded(summary, source, open = false) {
    open ||= Boolean(this.search?.finds(source));
    const details = el("details", { open }, el("summary", summary), open && this.text(source));
    if (!open) details.addEventListener("toggle", () => details.append(this.text(source)), { once: true });
    return details;
  }

  question() {
    const { item } = this;
    const facts = [item.subject, item.date, item.kind, counted(item.points, "point"), item.topics];
    const seen = { photo: "a picture of this question", exam: "pictures of the whole paper" }[item.mode];
    const parts = item.answer.map((part) => this.answer(part));
    return el("section.card.question",
      el("h2", el("a", { href: Route.link({ q: item.key }), title: "A link to this question" }, item.key)),
      el("p.soft", this.lit(el("span", facts.filter(Boolean).join(" · "))), seen && ` · the models saw ${seen}, not this text`),
      this.asSource && this.text(item.text),
      this.lit(Typeset.question(this.asSource ? "" : item.text, this.figures)),
      el("h4", "Key"),
      el("div.key", parts.length > 1 ? el("ol", parts.map((part) => el("li", part))) : parts[0] ?? "None is given."),
      item.damage && el("p.notice", `This question is damaged: ${item.damage}.`),
      item.suspect && el("div.notice", "Most models agree on another answer, so check this key.",
        el("dl.facts", suspectFacts(item, (source) => this.answer(source)))),
      this.texts.error && el("p.notice", this.texts.error.message),
      this.texts.solution && this.folded("Reference solution", this.texts.solution));
  }

  /** `sampleName` is what the address calls this side's sample. */
  script(model, attempt, sampleName) {
    const card = el("section.card.script");
    if (!attempt) return fill(card, el("h3", model), el("p.soft", "This model was not asked this question."));
    const [{ override }, { reply, mark, critique, problem, whyLeftOut }] = [attempt, this.texts.attempts?.[attempt.position] ?? {}];
    const samples = this.item.attempts.filter((other) => other.model === model);
    const pick = (other) => {
      const onclick = () => Route.go({ q: this.item.key, [sampleName]: String(other.sample) }, { replace: true });
      return el("button.chip", { onclick, "aria-current": other === attempt }, `Sample ${other.sample + 1} `, pointsTag(other));
    };
    const change = (name, from, to) => to !== null && `${name}${from === undefined ? "" : ` from ${shortNumber(from)}`} to ${shortNumber(to)}`;
    const changes = override && [change("Overridden", mark?.points, override.points), change("Errors corrected", critique?.errors, override.errors)];
    const unmarked = problem || (reply ? "This reply is not marked." : "There is no reply yet.");
    return fill(card,
      el("div.row", el("h3.grow", model),
        attempt.tags.filter((tag) => tag in TAGS && tag !== "panel" && tag !== "reader").map((tag) => el("span.tag", TAGS[tag])),
        el("span.waiting", { attempt }, Correcting.tag(attempt)), pointsTag(attempt)),
      samples.length > 1 && el("div.row", samples.map(pick)),
      override && el("p.notice", changes.filter(Boolean).join(". "), override.note ? [": ", this.lit(el("span", override.note))] : "."),
      whyLeftOut && el("p.notice", `Not counted: ${whyLeftOut}`),
      mark ? this.mark(mark) : !this.texts.error && el(problem ? "p.notice" : "p.soft", unmarked),
      attempt.replyId && Correcting.form(attempt),
      mark && this.judges(mark),
      mark && Steps.section(this, attempt),
      critique && this.critique(critique, attempt),
      reply && this.reply(reply));
  }

  mark({ extracted, reason, marked_by, figures }) {
    const measured = Object.entries(figures).map(([name, value]) => [el("dt", name.replaceAll("_", " ")), el("dd", value)]);
    return el("dl.facts.mark",
      el("dt", "answer read"), el("dd", extracted ? this.answer(extracted) : el("span.soft", "none")),
      el("dt", DECIDERS[marked_by] ?? `marked by ${marked_by}`), this.lit(el("dd", reason)),
      measured);
  }

  judges({ votes, reading }) {
    const vote = ({ verifier, right, parts, points, text }) => {
      const look = right === parts ? "right" : right ? "part" : "wrong";
      const tag = el(`span.tag.${look}`, `${right} of ${counted(parts, "part")}, ${counted(+shortNumber(points), "point")}`);
      return this.folded([verifier, " ", tag], text || NO_REASON);
    };
    return [
      reading && [el("h4", "Reader"), this.folded([reading.reader, " ", el("span.tag", reading.letters || "no option")], reading.text || NO_REASON)],
      votes.length > 0 && [el("h4", "Votes"), votes.map(vote)],
    ];
  }

  critique({ critic, errors, text }, { tags, points }) {
    const kinds = tags.filter((tag) => tag in ERRORS).map((tag) => [" ", el("span.tag.wrong", ERRORS[tag])]);
    const count = el(`span.tag.${errors ? "wrong" : "right"}`, errors ? counted(errors, "error") : "no error");
    const effect = points > 0 && errors > 0 && el("span.aside", "errors lower the exam score (OES), not these points");
    return [el("h4", "Critique ", effect), this.folded([critic, " ", count, kinds], text || NO_REASON, errors > 0)];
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
