"use strict";

/** A phrase, found in text as it is shown or as it was written. Wait for `Maths.ready` before making one. */
class Search {
  static #FUNCTIONS = /^(arc)?(sin|cos|tan|cot|sec|csc)h?$|^(log|ln|lg|exp|lim|max|min|det|gcd)$/;
  static #ALIKE = {
    "−": "-", "–": "-", "∘": "°", "⋅": "·", "•": "·", "⩽": "≤", "⩾": "≥", "⁄": "/", "′": "'", "’": "'", "‘": "'", "“": '"',
    "”": '"', "。": ".", "ϵ": "ε", "△": "δ", "∗": "",
  };
  static #UNSEEN = /[\^_*{}$`|\\\u00ad\u200b-\u200d]/;
  static #CHANGED = new RegExp(`[${Object.keys(Search.#ALIKE).join("")}]|${Search.#UNSEEN.source}`, "g");
  static #commands = new Map([["sqrt", "√"], ["AA", "Å"]]);

  /** A formula as one would type what it shows: 100m, π/2, H2O. */
  static #spell(tex) {
    const command = (_, name) => {
      if (!Search.#commands.has(name)) Search.#commands.set(name, Search.#FUNCTIONS.test(name) ? name : Maths.symbol(name) ?? "");
      return Search.#commands.get(name);
    };
    if (!tex.includes("\\")) return tex.replace(/[\s~&]/g, "");
    return withoutSiunitx(tex)
      .replace(/\\(?:begin\{array\}|begin|end|color|textcolor|hspace)\*?\{[^{}]*\}/g, "")
      .replace(/\\[dtc]?frac\s*(\{(?:[^{}]|\{[^{}]*\})*\}|\w)/g, "{$1}/")
      .replace(/\\([a-zA-Z]+)/g, command)
      .replace(/\\[,;:!]|[\s~&]/g, "");
  }

  /** Without case, width, markup, or the difference between signs that look alike. */
  static #fold = (text) => text.normalize("NFKC").toLowerCase().replace(Search.#CHANGED, (char) => Search.#ALIKE[char] ?? "");

  static #shown = (source) => Typeset.withFormulas(source, Search.#spell).replace(/<\/?(?:su[bp]|[biu]|br ?\/?|t[dhr])>/g, "");

  /** OCR and LaTeX put spaces anywhere, so they count only between two letters that the phrase has together. */
  static #pattern(phrase) {
    const pieces = phrase.match(/[a-z]+|\S/giu)?.map((piece) => piece.replace(/[\\^$.*+?()[\]{}|]/, "\\$&"));
    return pieces && new RegExp(pieces.join("\\s*"), "gi");
  }

  /** What a source must hold to be worth spelling out: the phrase's longest word, with any markup inside it. */
  static #clue(shown) {
    const [word = ""] = (shown.match(/[a-z\d]+|\p{sc=Han}+/gu) ?? []).sort((one, other) => other.length - one.length);
    return new RegExp([...word].join("(?:[\\s{}$^_~*`|&]|\\\\[a-z]*[,;:!()]?|</?\\w+>){0,12}") + "|\\\\(?:si|qty|unit|num)\\b", "i");
  }

  constructor(phrase) {
    const shown = Search.#fold(Search.#shown(phrase));
    Object.assign(this, { asWritten: Search.#pattern(phrase), asShown: Search.#pattern(shown), clue: Search.#clue(shown) });
  }

  finds(...sources) {
    const isShown = (source) => this.clue.test(source.normalize("NFKC")) && this.#placeIn(Search.#shown(source)) >= 0;
    return sources.some((source) => source && (source.search(this.asWritten) >= 0 || isShown(source)));
  }

  #placeIn(shown) {
    return this.asShown ? Search.#fold(shown).search(this.asShown) : -1;
  }

  /** The words around the first hit, for a list. */
  excerpt(source) {
    const shown = Search.#shown(source).replace(/[{}]/g, "");
    let [place, start] = [this.#placeIn(shown), 0];
    if (place < 0) return null;
    while (place > 8 && start < shown.length) place -= Search.#fold(shown[start++]).length;
    return (start ? "…" : "") + shown.slice(start, start + 120);
  }

  /** Mark the hits in what is drawn. A hit may run through several nodes, and a formula is marked whole. */
  highlight(element) {
    const [places, walker] = [[], document.createTreeWalker(element, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT)];
    let shown = "";
    const add = (text, place) => {
      const folded = Search.#fold(text);
      shown += folded;
      for (let at = 0; at < folded.length; at++) places.push(place);
    };
    for (let node; (node = walker.nextNode()); ) {
      if (node.parentElement.closest(".maths")) continue;
      if (node.tex !== undefined) {
        add(Search.#spell(node.tex), { node });
        if (node.tex.search(this.asWritten) >= 0) node.classList.add("hit");
      } else if (node.nodeType === Node.TEXT_NODE) {
        for (const { 0: char, index } of node.data.matchAll(/./gsu)) add(char, { node, start: index, end: index + char.length });
      }
    }
    const spans = [];
    for (const hit of this.asShown ? shown.matchAll(this.asShown) : []) {
      const first = spans.length;
      for (const place of places.slice(hit.index, hit.index + hit[0].length)) {
        if (spans.at(-1)?.node === place.node && (spans.length > first || spans.at(-1).end > place.start)) spans.at(-1).end = place.end;
        else spans.push({ ...place });
      }
    }
    for (const { node, start, end } of spans.reverse()) {
      if (node.tex !== undefined) node.classList.add("hit");
      else {
        const range = new Range();
        range.setStart(node, start);
        range.setEnd(node, end);
        range.surroundContents(el("mark"));
      }
    }
    return element;
  }
}
