"use strict";

/** What `data.py` wrote. The blocks and figures lie at the end of the file, which may still be loading. */
const Archive = (() => {
  const index = JSON.parse(byId("index").textContent);
  const KEPT_BLOCKS = 6;
  const kept = new Map();

  for (const table of index.tables) {
    for (const item of table.items) {
      item.question = index.questions[item.place];
      item.attempts = item.attempts.map(([model, sample, position, points, errors, verdict, tags]) => (
        { item, model: table.models[model], sample, position, points, errors, verdict, tags }
      ));
    }
  }

  async function content(id) {
    while (!byId(id)?.nextSibling && document.readyState === "loading") {
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    if (!byId(id)?.nextSibling) throw new Error("the file is cut short");
    return byId(id).textContent;
  }

  function bytesOf(base64) {
    if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
    return bytes;
  }

  async function unpack(number) {
    const { readable, writable } = new DecompressionStream("gzip");
    const [reader, writer, decoder] = [readable.getReader(), writable.getWriter(), new TextDecoder()];
    const packed = bytesOf(await content(`block-${number}`));
    Promise.allSettled([writer.write(packed), writer.close()]); // damage is reported by the reader
    let json = "";
    for (let piece; !(piece = await reader.read()).done; ) json += decoder.decode(piece.value, { stream: true });
    await nextTask(); // a long search must not freeze the page
    return JSON.parse(json);
  }

  /** The question's solution, and its attempts by `position`. */
  async function texts(item) {
    const number = Math.floor(item.place / index.perBlock);
    if (!kept.has(number)) kept.set(number, unpack(number));
    const block = kept.get(number);
    if (kept.size > KEPT_BLOCKS) kept.delete(kept.keys().next().value);
    return (await block)[item.place % index.perBlock];
  }

  const figures = (question) =>
    Promise.all(question.figures.map(async ({ name, number }) => ({ name, url: await content(`figure-${number}`) })));

  return { tables: index.tables, texts, figures };
})();
