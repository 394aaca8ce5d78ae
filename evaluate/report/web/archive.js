"use strict";

/** What `page_data.py` wrote. The long texts and figures lie at the end of the file, or as scripts in a folder beside it. */
const Archive = (() => {
  const table = JSON.parse(byId("index").textContent);
  const KEPT_BLOCKS = 6;
  const kept = new Map();
  const verdictOf = (points, most) => (points >= most ? "right" : points > 0 ? "part" : "wrong");

  for (const item of table.items) {
    item.attempts = item.attempts.map(([model, sample, points, errors, verdict, tags, replyId, override], position) => (
      { item, model: table.models[model], sample, position, points, errors, verdict, tags, replyId, override }
    ));
  }

  // A step is corrected as a reply is, so each of `awards` has the shape of an attempt, on an item of the step's points.
  table.stepMarks.forEach((marks, place) => table.items[place].attempts.forEach((attempt, position) => {
    if (!marks[position]) return;
    const [points, scheme, awards, notes] = marks[position];
    const { origin, steps } = table.schemes[scheme];
    const award = (points, at) => {
      const note = new Map(notes).get(at);
      const override = note === undefined ? undefined : { points, errors: null, note };
      const item = { key: attempt.item.key, run: attempt.item.run, points: steps[at].points };
      const step = { ...steps[at], number: at + 1 };
      return { ...attempt, item, step, points, errors: null, override, verdict: verdictOf(points, item.points) };
    };
    attempt.steps = { points, origin, item: attempt.item, verdict: verdictOf(points, attempt.item.points), awards: awards.map(award) };
  }));

  async function fromThisFile(name) {
    while (!byId(name)?.nextSibling && document.readyState === "loading") {
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    if (!byId(name)?.nextSibling) throw new Error("This file is cut short. Copy it again, or run metric again.");
    return byId(name).textContent;
  }

  /** A page on disk may not fetch a file, but it may run one. Each leaves its content on its own element. */
  const fromTheFolder = (name) => new Promise((resolve, reject) => {
    const script = el("script", { src: `${encodeURIComponent(table.folder)}/${name}.js` });
    script.onload = script.onerror = () => {
      script.remove();
      if (script.content !== undefined) return resolve(script.content);
      reject(new Error(`The replies and figures are in the folder “${table.folder}”, which is not beside this page, or is from another report. Put it there and reload, or run metric again.`));
    };
    document.head.append(script);
  });

  const part = table.folder ? fromTheFolder : fromThisFile;

  function bytesOf(base64) {
    if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
    return bytes;
  }

  async function unpack(name) {
    const packed = await part(name);
    try {
      const { readable, writable } = new DecompressionStream("gzip");
      const [reader, writer, decoder] = [readable.getReader(), writable.getWriter(), new TextDecoder()];
      Promise.allSettled([writer.write(bytesOf(packed)), writer.close()]); // damage is reported by the reader
      let json = "";
      for (let piece; !(piece = await reader.read()).done; ) json += decoder.decode(piece.value, { stream: true });
      await nextTask(); // a long search must not freeze the page
      return JSON.parse(json);
    } catch (error) {
      throw new Error(`The replies cannot be read (${error.message}). Run metric again, or try a newer browser.`);
    }
  }

  /** The question's solution, and its attempts by `position`. */
  async function texts({ block: [name, place] }) {
    if (!kept.has(name)) kept.set(name, unpack(name));
    const block = kept.get(name);
    if (kept.size > KEPT_BLOCKS) kept.delete(kept.keys().next().value);
    return (await block)[place];
  }

  /** A figure that cannot be had has no `url`, and the page says so in its place. */
  const figures = (item) => Promise.all(item.figures.map(async ([name, where]) => (
    { name, url: where && await part(where).catch(() => "") }
  )));

  return { table, texts, figures };
})();
