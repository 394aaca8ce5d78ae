"use strict";

/**
 * Exam text and replies as elements: formulas, tables, figures, code and a little Markdown.
 * Nothing is handed to the browser's HTML parser, and what is not understood is shown as it was written.
 *
 * Formulas may be in $…$, $$…$$, \(…\), \[…\] or \begin{…}, or be a bare command such as \boxed{…}. They may use AMS
 * maths, mhchem and siunitx, but neither TikZ nor chemfig, and cannot make links or define macros. Tables may be in
 * Markdown, HTML or tabular. Options that run together, as in "A. 1B. 2", are set one a line.
 */
const Typeset = (() => {
  // Formulas and code are lifted out first, so that a | or * inside them means nothing. A marker keeps the place.
  const MARKER = "\uE000(\\d+)\uE001";
  const OPENER = /^ {0,3}```.*\n|`|\$\$?|\\begin\{[a-zA-Z]+\*?\}|\\[a-zA-Z]{2,}|\\[^]|[\uE000\uE001]/gm;
  const CLOSERS = { $$: "$$", "\\[": "\\]", "\\(": "\\)" };
  const LONGEST_SPAN = 5000;
  const MOST_SPANS = 10000; // beyond these a reply is a model stuck in a loop, and the rest stays as it was written
  const LAYOUT = /^\\(begin\{(tabular|center|table|figure|itemize|enumerate)|end$|[hc]line|multi(col|row)|includeg|(sub)*section)/;
  const INLINE = new RegExp(
    [
      MARKER,
      "!\\[[^\\]\\n]{0,300}\\]\\(([^)\\n]{1,2000})\\)",
      "<img\\s[^<>]{0,300}?src=[\"']([^\"'<>]{1,2000})[\"'][^<>]{0,300}>",
      "\\\\includegraphics(?:\\[[^\\]\\n]{0,200}\\])?\\{([^{}\\n]{1,2000})\\}",
      "(?<![A-Za-z0-9)*])\\*\\*(?![\\s*])([^\\n]{1,500}?)\\*\\*(?!\\*)",
      "<(sub|sup|u|b|i)>([^<\\n]{0,500})</\\6>",
      "<br\\s?/?>",
      // A star after a term multiplies or marks it (2*3, N*), and underscores are often a blank to fill in.
      "(?<![^\\s(\\[\"'“‘—/:：，。；、（\\u4e00-\\u9fff-])\\*(?![\\s*,.;)，。；）])([^*=\\n]{1,500})(?<![\\s^])\\*(?![\\wΑ-ω*(\\uE000])",
      "(?<![^\\s(])_([A-Za-z][^_\\n]{0,500})(?<!\\s)_(?![\\w{])",
      "(?<![A-Za-z0-9)*])\\*\\*\\*(?![\\s*])([^*\\n]{1,500})\\*\\*\\*",
    ].join("|"),
    "g",
  );
  const TABLE = /(?:<html>\s*<body>\s*)?<table(?:\s[^<>]{0,300})?>|\\begin\{tabular\}/g;
  const RULE_ROW = /^(?=.*-)(?=.*\|)[\s|:-]+$/;
  const RULE = /^ {0,3}(-{3,}|\*{3,})\s*$/;
  const QUOTE = /^ {0,3}>(?: |$)/;
  const QUOTE_START = /^ {0,3}> (?![-+]?\d(?!\d*\. ))\S/; // "> 0" goes on with an inequality
  const ENTITIES = { lt: "<", gt: ">", amp: "&", quot: '"', nbsp: " ", "#39": "'", "#x27": "'" };

  /** Where the brace groups that start at `from` end. */
  function groupsEnd(text, from) {
    let [end, depth] = [from, 0];
    for (let at = from; at < Math.min(text.length, from + LONGEST_SPAN); at++) {
      if (depth === 0 && text[at] !== "{") break;
      if (text[at] === "\\") at++;
      else if (text[at] === "{") depth++;
      else if (text[at] === "}" && --depth === 0) end = at + 1;
    }
    return end;
  }

  /** Where `closer` starts in `text`, unless a backslash escapes it. */
  function closing(text, closer) {
    for (let at = text.indexOf(closer); at >= 0; at = text.indexOf(closer, at + 1)) {
      let slashes = 0;
      while (text[at - 1 - slashes] === "\\") slashes++;
      if (slashes % 2 === 0) return at;
    }
    return -1;
  }

  /** What `opener` starts, as [its length after the opener, a function that builds it, any TeX], or null for plain text. */
  function spanAt(text, opener, from) {
    if (opener.endsWith("\n") && opener.includes("```")) {
      const end = text.indexOf("\n```", from - 1);
      const code = text.slice(from, end < 0 ? undefined : Math.max(from, end));
      return [end < 0 ? code.length : end + 4 - from, () => el("pre", code)];
    }
    const rest = text.slice(from, from + LONGEST_SPAN);
    const formula = (length, tex, display) => [length, () => Maths.formula(tex, display, opener + rest.slice(0, length)), tex];
    if (opener === "`") {
      const code = /^[^`\n]+(?=`)/.exec(rest)?.[0];
      return code && [code.length + 1, () => el("code", code)];
    }
    if (opener === "$") {
      const end = closing(rest, "$");
      const tex = rest.slice(0, end);
      const prices = /^\d[^\\^_=]*$/.test(tex) && /[\s(–-]$/.test(tex) && /\d/.test(rest[end + 1] ?? "");
      return end < 0 || prices || /\n\s*\n/.test(tex) ? null : formula(end + 1, tex, false);
    }
    if (opener in CLOSERS) {
      const end = closing(rest, CLOSERS[opener]);
      return end < 0 ? null : formula(end + 2, rest.slice(0, end), opener !== "\\(");
    }
    if (LAYOUT.test(opener)) return null;
    if (opener.startsWith("\\begin{")) {
      const closer = opener.replace("begin", "end");
      const end = rest.indexOf(closer) + closer.length;
      return end < closer.length ? null : formula(end, opener + rest.slice(0, end), true);
    }
    if (/^\\[a-zA-Z]{2}/.test(opener)) {
      const length = groupsEnd(rest, 0); // a command outside any delimiters, most often \boxed{...} or \ce{...}
      return formula(length, opener + rest.slice(0, length), false);
    }
    return /^\\[$%_&#]$/.test(opener) ? [0, () => opener[1]] : null;
  }

  function lift(text) {
    const lifted = [];
    let [marked, done] = ["", 0];
    const opener = new RegExp(OPENER);
    for (let found, spans = 0; (found = opener.exec(text)); spans++) {
      const [start] = found;
      const looksLikeMarker = /[\uE000\uE001]$/.test(start);
      const span = looksLikeMarker ? [0, () => start] : spans < MOST_SPANS && spanAt(text, start, opener.lastIndex);
      if (!span) continue;
      marked += `${text.slice(done, found.index)}\uE000${lifted.length}\uE001`;
      done = opener.lastIndex += span[0];
      lifted.push({ build: span[1], tex: span[2], source: text.slice(found.index, done) });
    }
    return { marked: marked + text.slice(done), lifted };
  }

  function inline(text, page) {
    const nodes = [];
    let done = 0;
    for (const found of text.matchAll(INLINE)) {
      const [whole, marker, markdown, html, latex, bold, tag, tagged, starred, underscored, both] = found;
      const link = markdown ?? html ?? latex;
      nodes.push(text.slice(done, found.index));
      done = found.index + whole.length;
      if (marker) nodes.push(page.lifted[marker].build());
      else if (link) nodes.push(page.figure(unlift(link, page)) ?? unlift(whole, page));
      else if (bold) nodes.push(el("strong", inline(bold, page)));
      else if (both) nodes.push(el("strong", el("em", inline(both, page))));
      else if (starred ?? underscored) nodes.push(el("em", inline(starred ?? underscored, page)));
      else nodes.push(tag ? el(tag, inline(tagged, page)) : el("br"));
    }
    return [...nodes, text.slice(done)];
  }

  const unlift = (text, page) => text.replace(new RegExp(MARKER, "g"), (_, marker) => page.lifted[marker].source);
  const unescaped = (text) => text.replace(/&(#?\w{2,4});/g, (whole, name) => ENTITIES[name] ?? whole);
  const span = (number) => Math.min(Number(number ?? 1) || 1, 50);
  const table = (rows) => el("div.wide", el("table", rows.map((cells) => el("tr", cells))));

  /** Null unless all its text is in cells, so that none is lost. */
  function htmlTable(source, page) {
    const rows = [];
    const pieces = source.split(/<(\/?(?:t[rdh]|thead|tbody|tfoot|caption))(\s[^<>]{0,300})?>/);
    for (let at = 1; at < pieces.length; at += 3) {
      const [tag, attributes = "", content] = pieces.slice(at, at + 3);
      const number = (name) => span(new RegExp(`${name}=["']?(\\d+)`).exec(attributes)?.[1]);
      if (tag === "tr" || tag === "caption") rows.push([]);
      if (["td", "th", "caption"].includes(tag) && rows.length) {
        const size = { colSpan: tag === "caption" ? 50 : number("colspan"), rowSpan: number("rowspan") };
        rows.at(-1).push(el(tag === "td" ? "td" : "th", size, cellContent(content, page.figure)));
      } else if (content.trim()) return null;
    }
    return rows.length && !pieces[0].trim() ? table(rows) : null;
  }

  function latexTable(source, page) {
    const body = source.slice(groupsEnd(source, 0)).replace(/\\hline|\\cline\{[^{}]{0,20}\}/g, "");
    const cell = (text) => {
      const [, columns, wide] = /^\\multicolumn\{(\d+)\}\{[^{}]*\}\{([^]*)\}$/.exec(text) ?? [0, 1, text];
      const [, content] = /^\\multirow(?:\[\w\])?\{\d+\}\{[^{}]*\}\{([^]*)\}$/.exec(wide) ?? [0, wide];
      return el("td", { colSpan: span(columns) }, inline(content, page));
    };
    const rows = body.split("\\\\").filter((row) => row.trim());
    return table(rows.map((row) => row.split("&").map((text) => cell(text.trim()))));
  }

  function lines(text, page, quoted = false) {
    const [nodes, all] = [[], text.split("\n")];
    let paragraph = [];
    const close = () => {
      if (paragraph.length) nodes.push(el("p", { dir: "auto" }, inline(paragraph.join("\n"), page)));
      paragraph = [];
    };
    const cells = (line, tag) =>
      line.trim().replace(/^\||\|$/g, "").split("|").map((cell) => el(tag, inline(cell.trim(), page)));
    for (let at = 0; at < all.length; at++) {
      const heading = /^#{1,6} +(.+)/.exec(all[at]) ?? /^\\(?:sub)*section\*?\{(.+)\}\s*$/.exec(all[at]);
      if (all[at].includes("|") && RULE_ROW.test(all[at + 1]?.slice(0, 1000) ?? "")) {
        close();
        const rows = [cells(all[at++], "th")];
        while (all[at + 1]?.includes("|")) rows.push(cells(all[++at], "td"));
        nodes.push(table(rows));
      } else if (heading) {
        close();
        nodes.push(el("p.heading", { dir: "auto" }, inline(heading[1], page)));
      } else if (RULE.test(all[at])) {
        close();
        nodes.push(el("hr"));
      } else if (!quoted && QUOTE_START.test(all[at]) && (!paragraph.length || /[.:。：*]\s*$/.test(paragraph.at(-1)))) {
        close();
        const quote = [all[at]];
        while (QUOTE.test(all[at + 1] ?? "")) quote.push(all[++at]);
        nodes.push(el("blockquote", lines(quote.map((line) => line.replace(QUOTE, "")).join("\n"), page, true)));
      } else if (!all[at].trim() || /^\\(begin|end)\{center\}\s*$/.test(all[at])) close();
      else paragraph.push(all[at]);
    }
    close();
    return nodes;
  }

  /** OCR runs options together ("A. 1B. 2C. 3"), which cannot be read. Each then gets a line. */
  function partOptions(marked) {
    const labels = [...marked.matchAll(/(?<![A-Za-z])[A-H][.．]/g)];
    const first = labels.findLastIndex((label) => label[0][0] === "A");
    const options = labels.slice(first).filter((label, place) => label[0][0] === "ABCDEFGH"[place]);
    const glued = options.slice(1).some(({ index }) => /[^\s>*|(（]/.test(marked[index - 1]));
    if (first < 0 || options.length < 3 || !glued) return marked;
    const parted = (text, { index }) => `${text.slice(0, index).trimEnd()}\n${text.slice(index)}`;
    return options.reduceRight(parted, marked);
  }

  function cellContent(text, figure) {
    const { marked, lifted } = lift(unescaped(text).trim());
    return inline(marked, { lifted, figure });
  }

  function blocks(marked, page) {
    const [nodes, opener, unclosed] = [[], new RegExp(TABLE), new Set()];
    let done = 0;
    for (let found; (found = opener.exec(marked)); ) {
      const closer = found[0].startsWith("<") ? "</table>" : "\\end{tabular}";
      const end = unclosed.has(closer) ? -1 : marked.indexOf(closer, opener.lastIndex);
      if (end < 0) {
        unclosed.add(closer);
        continue;
      }
      const body = marked.slice(opener.lastIndex, end);
      const built = closer === "</table>" ? htmlTable(unlift(body, page), page) : latexTable(body, page);
      opener.lastIndex = end + closer.length;
      if (!built) continue;
      nodes.push(lines(marked.slice(done, found.index), page), built);
      const wrapper = /^\s*<\/body>\s*<\/html>/.exec(marked.slice(opener.lastIndex, opener.lastIndex + 40));
      done = opener.lastIndex += wrapper?.[0].length ?? 0;
    }
    return [nodes, lines(marked.slice(done), page)];
  }

  /** `figure(link)` gives the element for a picture that the text links to; without one, the link stays text. */
  function text(source, figure = () => null, tidy = (marked) => marked) {
    const { marked, lifted } = lift(source.replace(/\r\n?/g, "\n"));
    const element = el("div.text", blocks(tidy(marked), { lifted, figure }));
    if (/[\u3040-\u30ff]/.test(source)) element.lang = "ja";
    else if (/[\u4e00-\u9fff]/.test(source)) element.lang = "zh-Hans";
    return element;
  }

  /** A key, or the content of a box: often a formula with no delimiters. */
  function answer(source) {
    const words = source.replace(/\\(text\w*|math\w+|ce|begin|end)\{[^{}]*\}|\\[a-zA-Z]+/g, "");
    const bare = /\\[a-zA-Z]|[\w)][\^_][\w{]/.test(source) && !/\$|\\[([]/.test(source);
    const prose = /[a-zA-Z]{3} [a-zA-Z]{2}|\n/.test(words);
    return bare && !prose ? el("div.text", Maths.formula(source, false, source)) : text(source);
  }

  /** `figures` are {name, url}. One that the text links to, by name or as #1, is drawn there. Others follow it. */
  function question(source, figures) {
    const left = new Set(figures);
    const fileName = (link) => link.trim().split(/[\\/]/).at(-1);
    const picture = ({ name, url }) =>
      url ? el("img.figure", { src: url, alt: "Figure" }) : el("span.no-figure", { title: name }, "Figure not available");
    const linked = (link) => {
      const named = figures.filter(({ name }, at) => link === `#${at + 1}` || fileName(name) === fileName(link));
      const figure = named.find((one) => left.has(one)) ?? named[0];
      left.delete(figure);
      return figure && picture(figure);
    };
    const element = text(source, linked, partOptions);
    if (left.size) element.append(el("div.figures", [...left].map(picture)));
    return element;
  }

  /** The start of a text as plain words, for a list. A formula that is unreadable as source becomes an ellipsis. */
  function gist(source) {
    const { marked, lifted } = lift(source.slice(0, 600));
    const words = marked.replace(/!\[\]\(#\d+\)/g, "…").replaceAll("<sup>", "^")
      .replace(/<\/?(sub|sup|u|b|i)>/g, "").replace(/<\/?(table|t[rdh]|br)\b[^<>]*>/g, " ");
    return words.replace(new RegExp(MARKER, "g"), (_, marker) => {
      const plain = lifted[marker].source.replace(/\\(math\w+|text|left|right|ce)\b|\\[,;!()[\]]|[${}~]/g, "");
      return plain.includes("\\") ? "…" : plain;
    }).slice(0, 120);
  }

  /** The text with each formula replaced by `spell(tex)`. */
  function withFormulas(source, spell) {
    const { marked, lifted } = lift(source);
    return marked.replace(new RegExp(MARKER, "g"), (_, marker) => {
      const { tex, source } = lifted[marker];
      return tex === undefined ? source : spell(tex);
    });
  }

  return { text: (source) => text(source), answer, question, gist, withFormulas };
})();
