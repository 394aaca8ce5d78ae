"use strict";

/** Lays out an exam paper for `papers.py`. A question is never split: one that is too tall gets a taller page. */
const Paper = (() => {
  const ROOM = 1123 - 40 - 56; // a page's height less its margins, as in paper.css

  /** The characters that no installed font has, which the browser draws as it draws a non-character. */
  function missingGlyphs(text) {
    const pen = el("canvas", { width: 32, height: 32 }).getContext("2d", { willReadFrequently: true });
    pen.font = `24px ${getComputedStyle(document.body).fontFamily}`;
    const look = (character) => {
      pen.clearRect(0, 0, 32, 32);
      pen.fillText(character, 2, 24);
      return pen.getImageData(0, 0, 32, 32).data;
    };
    const box = look("\u{10FFFF}");
    const visible = text.match(/[^\p{ASCII}\p{Z}\p{Cf}\p{M}]/gu) ?? [];
    return [...new Set(visible)].filter((character) => look(character).every((value, at) => value === box[at])).join("");
  }

  /** About the size that a paper gives a figure, but never below that of a 300 dpi scan, so fine labels survive. */
  function printedWidth({ naturalWidth, naturalHeight }) {
    const [usualArea, smallest, largest] = [280 * 220, 96 / 300, 2 / 3];
    const scale = Math.sqrt(usualArea / (naturalWidth * naturalHeight));
    return Math.round(naturalWidth * Math.min(largest, Math.max(smallest, scale)));
  }

  /** Each question is {number, text, figures}. Returns where the pages and questions are, and what went wrong. */
  async function layOut(questions) {
    const blocks = questions.map(({ number, text, figures }) =>
      el("section.question", el("span.number", `${number}.`), Typeset.question(text, figures)));
    const holder = fill(byId("pages"), el("div.page", blocks));
    await Maths.settled();
    await Promise.allSettled([...document.images].map((image) => image.decode()));
    for (const figure of document.images) figure.style.width = `${printedWidth(figure)}px`;
    for (const wide of holder.querySelectorAll(".wide")) {
      wide.firstChild.style.zoom = Math.min(1, (wide.clientWidth - 2) / wide.firstChild.offsetWidth);
    }

    const heights = blocks.map((block) => Math.ceil(block.getBoundingClientRect().height));
    const pages = [];
    let used = Infinity;
    blocks.forEach((block, place) => {
      if (used + heights[place] > ROOM) {
        pages.push(el("div.page"));
        used = 0;
      }
      used += heights[place];
      block.style.height = `${heights[place]}px`; // whole pixels, so that a question looks the same anywhere on a page
      pages.at(-1).append(block);
    });
    pages.forEach((page, place) => page.append(el("footer", `${place + 1} / ${pages.length}`)));
    fill(holder, pages);

    const box = (element, origin) => {
      const [{ x, y, width, height }, corner] = [element, origin].map((one) => one.getBoundingClientRect());
      return { x: x - corner.x, y: y - corner.y, width, height };
    };
    return {
      pages: pages.map((page) => box(page, holder)),
      questions: blocks.map((block, place) => ({
        page: pages.indexOf(block.parentNode),
        box: box(block, block.parentNode),
        unread: block.querySelectorAll(".unread").length,
        missing: missingGlyphs(questions[place].text),
      })),
    };
  }

  return { layOut };
})();
