"use strict";

const LABELS = {
  "other:题号": "Number", question_type: "Type", point_value: "Points", subject: "Subject", question: "Question",
  answer: "Key", solution: "Solution", knowledge_points: "Knowledge points", images: "Figures", id: "Id",
};
const labelOf = (name) => LABELS[name] ?? name.replace(/^other:/, "");
const alike = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/**
 * One question: the server's `view` of it, and `edits`, which are what is on screen, right or wrong.
 * Besides the view's values, an edit may be "checked:<flag>", "removed", or "naming": a subset that is being typed.
 * `from` is its place in the file, or null for a new one. `clashes` are the edits that the file has changed too.
 */
class Entry {
  constructor(from, view) {
    Object.assign(this, { from, view, edits: {}, clashes: [] });
    // Settled once, so that a question keeps its place in the list while it is checked and saved.
    this.listedFirst = this.flags.length + view.faults.length > 0;
  }

  /** A question that the file does not have, with these fields. `like` gives their keys and types, and its source. */
  static added(like, values) {
    const blank = (value) => (Array.isArray(value) ? [] : typeof value === "string" && "");
    const fields = Object.entries(like.values).filter(([name]) => !name.startsWith("subset:"));
    const blanks = Object.fromEntries(fields.map(([name, value]) => [name, blank(value)]));
    const entry = new Entry(null, { ...like, values: blanks, flags: [], named_in: [], faults: [], digest: null });
    for (const [name, value] of Object.entries(values)) entry.set(name, value);
    return entry;
  }

  stored(name) {
    return this.view.values[name] ?? (name === "naming" ? "" : false);
  }

  get(name) {
    return this.edits[name] ?? this.stored(name);
  }

  get values() {
    return { ...this.view.values, ...this.edits };
  }

  set(name, value) {
    if (!alike(value, this.stored(name))) this.edits[name] = value;
    else this.revert(name);
  }

  revert(name) {
    delete this.edits[name];
    this.settle(name);
  }

  settle(name) {
    this.clashes = this.clashes.filter((other) => other !== name);
  }

  /** What is written for a value on screen. NaN is a number that cannot be read. */
  meaning(name, value = this.get(name)) {
    if (Array.isArray(value)) return value.map((item) => item.trim()).filter(Boolean);
    if (typeof value !== "string") return value;
    if (!this.view.numbers.includes(name)) return value.trim();
    const number = typedNumber(value);
    return !value.trim() ? null : name === "point_value" && number < 0 ? NaN : number;
  }

  means(name, one, other) {
    const meanings = [one, other].map((value) => this.meaning(name, value));
    return meanings.some(Number.isNaN) ? one === other : alike(...meanings);
  }

  /** Why the edit of a field cannot be saved. */
  refusal(name) {
    if (!(name in this.edits) || !Number.isNaN(this.meaning(name))) return "";
    return `“${this.get(name).trim()}” is not ${name === "point_value" ? "a number of points" : "a number"}. Type one, such as 5, 2.5 or 1/2.`;
  }

  /** Take an edit that was made when the file had `base`. */
  merge(name, base, mine) {
    if (this.means(name, mine, this.stored(name))) return;
    if (name.startsWith("checked:") && !this.flags.includes(name.slice("checked:".length))) return;
    this.set(name, mine);
    if (!this.means(name, base, this.stored(name))) this.clashes.push(name);
  }

  /** Tick the subset whose name was typed. */
  finishNaming() {
    if (this.meaning("naming")) this.set(`subset:${this.meaning("naming")}`, true);
    this.revert("naming");
  }

  /** The question for the server, as corrections.py describes it. */
  get correction() {
    const correction = { from: this.from, set: {}, subsets: {}, checked: [] };
    for (const name of Object.keys(this.from === null ? this.values : this.edits)) {
      const [, kind, rest] = /^(?:(other|subset|checked):)?([^]*)/.exec(name);
      const unused = !(name in this.edits) && (kind ? name !== "other:题号" : !["question", "answer"].includes(name));
      if (kind === "subset") correction.subsets[rest] = this.get(name);
      else if (kind === "checked") correction.checked.push(rest);
      else if (!unused && (kind || name in this.view.keys)) correction.set[kind ? rest : this.view.keys[name]] = this.meaning(name);
    }
    return correction;
  }

  get flags() {
    return [...this.view.flags, ...this.view.named_in];
  }

  get removed() {
    return this.get("removed");
  }

  get changed() {
    return this.from === null ? !this.removed : Object.keys(this.edits).length > 0;
  }

  get label() {
    return String(this.get("other:题号") || this.get("other:number") || (this.from === null ? "new" : this.from + 1));
  }

  /** What finds the question again in another version of the file. */
  get locator() {
    const { id, question } = this.view.values;
    return { from: this.from, digest: this.view.digest, id, question };
  }
}

/** A paper as the server sent it, with the corrections that are not saved. These may be to an earlier version. */
class Draft {
  static FORMAT = { format: "livek12bench-review-draft", version: 1 };
  static INHERITED = ["subject", "question_type", "point_value", "set", "other:partial_points", "other:optional_group", "other:optional_choice"];

  constructor(paper, pending) {
    this.paper = paper;
    this.entries = paper.views.map((view, from) => new Entry(from, view));
    this.checked = new Set(pending?.checked.filter((key) => paper.flags.some((flag) => flag.key === key)));
    const [stored, taken] = [[...this.entries], new Set()];
    let lastAdded = null;
    for (const record of pending?.questions ?? []) {
      const anchor = record.at && this.find(record.at, stored);
      let entry = record.like ? this.#savedAs(record, pending, stored) : anchor;
      if (entry && !taken.has(entry)) {
        for (const [name, [base, mine]] of Object.entries(record.edits)) entry.merge(name, base, mine);
        const rewritten = entry.removed && !alike(entry.view.values, record.values);
        const earlier = [...record.clashes, ...(rewritten ? ["removed"] : [])];
        entry.clashes = [...new Set([...entry.clashes, ...earlier.filter((name) => name in entry.edits)])];
        taken.add(entry);
      } else if (!record.edits.removed) {
        entry = this.#revived(record, stored);
        const before = record.follows ? lastAdded : record.at && (anchor ?? stored[Math.min(record.at.from, stored.length) - 1]);
        this.entries.splice(this.entries.indexOf(before) + 1, 0, entry);
      }
      if (record.like) lastAdded = entry;
    }
  }

  /** The question that `locator` meant, if that is sure: it is unchanged, or it alone has the text or the id. */
  find({ from, digest, id, question }, stored = this.entries.filter((entry) => entry.from !== null)) {
    if (stored[from]?.view.digest === digest) return stored[from];
    const only = (fits) => (stored.filter(fits).length === 1 ? stored.find(fits) : undefined);
    return only(({ view }) => view.digest === digest)
      ?? only(({ view }) => question && view.values.question === question)
      ?? only(({ view }) => id && view.values.id === id);
  }

  /** An added question is in the file already if the answer to its save was lost. */
  #savedAs({ edits, at }, pending, stored) {
    const [id, question] = ["id", "question"].map((name) => edits[name]?.[1].trim() || "");
    const fits = ({ from, view: { values } }) => from > (at?.from ?? -1) && values.question === question && (values.id ?? "") === id;
    return pending.of !== this.paper.version && question ? stored.find(fits) : undefined;
  }

  /** An added question, or an edited one that the file no longer has. */
  #revived(record, stored) {
    const near = stored[Math.min(record.at?.from ?? 0, stored.length - 1)];
    const edits = Object.entries(record.edits).filter(([name]) => !name.startsWith("checked:"));
    const values = { ...record.values, ...Object.fromEntries(edits.map(([name, [, mine]]) => [name, mine])) };
    const entry = Entry.added(record.like ?? { ...near.view, values: record.values, numbers: record.numbers }, values);
    if (!record.like || record.clashes.includes("gone")) entry.clashes.push("gone");
    entry.listedFirst = near.listedFirst;
    return entry;
  }

  /** The corrections, as plain data. An added question is `at` the stored one before it, and has what it is `like`. */
  get pending() {
    const questions = [];
    let [anchor, follows] = [null, false];
    for (const entry of this.entries) {
      const { view, clashes, from } = entry;
      if (from !== null) [anchor, follows] = [entry, false];
      if (!entry.changed) continue;
      const edits = Object.fromEntries(Object.entries(entry.edits).map(([name, mine]) => [name, [entry.stored(name), mine]]));
      const own = from === null ? { like: view, follows } : { values: view.values, numbers: view.numbers };
      questions.push({ at: anchor?.locator ?? null, edits, clashes, ...own });
      follows = from === null;
    }
    return { ...Draft.FORMAT, of: this.paper.version, checked: [...this.checked], questions };
  }

  /** The request that saves the draft, and `saved(paper)` for its answer. That keeps what was typed meanwhile. */
  sending() {
    const sent = this.kept;
    sent.forEach((entry) => entry.finishNaming());
    const [shown, checked] = [sent.map((entry) => entry.values), [...this.checked]];
    const saved = (paper) => {
      sent.forEach((entry, from) => {
        const names = Object.keys({ ...shown[from], ...entry.values });
        const later = names.filter((name) => !alike(entry.get(name), shown[from][name] ?? false)).map((name) => [name, entry.get(name)]);
        Object.assign(entry, { from, view: paper.views[from], edits: {} });
        for (const [name, value] of later) entry.set(name, value);
      });
      Object.assign(this, { paper, entries: sent });
      checked.forEach((key) => this.checked.delete(key));
    };
    return { sent, saved, request: { version: this.paper.version, checked, questions: sent.map((entry) => entry.correction) } };
  }

  /** The first thing that stops a save, as its entry and a message. */
  get obstacle() {
    for (const entry of this.entries.filter((one) => one.changed)) {
      if (entry.clashes.length) return [entry, "it has changed on disk too. Choose which version to keep."];
      const name = !entry.removed && Object.keys(entry.edits).find((one) => entry.refusal(one));
      if (name) return [entry, `${labelOf(name)}: ${entry.refusal(name)}`];
    }
    return null;
  }

  get kept() {
    return this.entries.filter((entry) => !entry.removed);
  }

  get unsaved() {
    return this.entries.filter((entry) => entry.changed).length;
  }

  get changed() {
    return this.unsaved + this.checked.size > 0;
  }

  get inOrder() {
    return [true, false].flatMap((first) => this.entries.filter((entry) => entry.listedFirst === first));
  }

  flagsLeft(entry) {
    return entry.flags.filter((key) => !entry.get(`checked:${key}`) && !this.checked.has(key)).length;
  }

  /** Choose-one questions count once a group: the dearest choice. */
  get points() {
    const groups = new Map();
    for (const entry of this.kept) {
      const [group, choice] = ["group", "choice"].map((name) => entry.get(`other:optional_${name}`) || entry);
      const choices = groups.get(group) ?? new Map();
      choices.set(choice, (choices.get(choice) ?? 0) + (entry.meaning("point_value") || 0));
      groups.set(group, choices);
    }
    return [...groups.values()].reduce((sum, choices) => sum + Math.max(...choices.values()), 0);
  }

  /** An empty question in its neighbour's section, for one that the parser missed. `side` is 0 before it, 1 after. */
  add(neighbour, side) {
    const values = Object.fromEntries(Object.entries(neighbour.values).filter(([name]) => Draft.INHERITED.includes(name)));
    if (neighbour.get("id")) {
      values.id = neighbour.get("id");
      while (this.entries.some((other) => other.get("id") === values.id)) values.id += side ? "b" : "a";
    }
    const entry = Object.assign(Entry.added(neighbour.view, values), { listedFirst: neighbour.listedFirst });
    this.entries.splice(this.entries.indexOf(neighbour) + side, 0, entry);
    return entry;
  }
}

/** One paper between the server and the browser's storage. Every tab of the browser works on the same draft. */
class Session {
  draft = null;
  saving = false;
  storageFault = "";
  #seen = null; // what the storage held when this tab last read or wrote it
  #pictures = new Map();

  constructor(name) {
    this.name = name;
    this.place = `livek12bench-review:${byId("paper").dataset.folder}:${name}`;
  }

  async #request(route, query, body) {
    const sending = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const stopped = () => {
      throw new Error("The review command is not running. Start it again as before, and this page will go on.");
    };
    const response = await fetch(`${route}?${new URLSearchParams({ paper: this.name, ...query })}`, sending).catch(stopped);
    const answer = await response.json().catch(stopped);
    if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status, position: answer.position });
    return answer;
  }

  #stored() {
    try {
      return localStorage.getItem(this.place);
    } catch {
      return null;
    }
  }

  /** The stored corrections, or null if there are none that this release can read. */
  get stored() {
    try {
      const pending = JSON.parse(this.#stored());
      return pending.format === Draft.FORMAT.format && pending.version === Draft.FORMAT.version ? pending : null;
    } catch {
      return null;
    }
  }

  /** Call it after every edit. With no corrections left, it still tells the other tabs the file's version. */
  keep() {
    try {
      if (this.#stored() && !this.stored) throw new Error("it holds a draft of another release");
      const text = JSON.stringify(this.draft.pending);
      localStorage.setItem(this.place, text);
      [this.#seen, this.storageFault] = [text, ""];
    } catch (error) {
      this.storageFault = `The browser cannot keep your corrections (${error.message}). Save before you close this page.`;
    }
  }

  async open() {
    this.#adopt(await this.#request("questions"));
  }

  #adopt(paper) {
    this.#seen = this.#stored();
    this.draft = new Draft(paper, this.stored);
  }

  /** Take over what another tab has done. True if there was anything. */
  async follow() {
    const behind = () => this.draft && !this.saving && !this.storageFault && this.stored && this.#stored() !== this.#seen;
    if (!behind()) return false;
    const current = this.stored.of === this.draft.paper.version;
    if (current && document.hidden) return false; // it can catch up at once when it is shown
    const paper = current ? null : await this.#request("questions").catch(() => null);
    if (!behind()) return false;
    this.#adopt(paper ?? this.draft.paper);
    return true;
  }

  /** Merge the draft with what is on disk now. */
  async merge() {
    const paper = await this.#request("questions");
    this.draft = new Draft(paper, this.draft.pending);
    this.keep();
  }

  /** An error may name its `entry`. Its `status` is 409 if the file has changed, and `merge` is needed. */
  async save() {
    const [entry, obstacle] = this.draft.obstacle ?? [];
    if (entry) throw Object.assign(new Error(`Question ${entry.label}: ${obstacle}`), { entry });
    const { sent, saved, request } = this.draft.sending();
    try {
      saved(await this.#request("questions", {}, request));
    } catch (error) {
      error.entry = sent[error.position];
      if (error.entry) error.message = error.message.replace(/^Question [^:]*/, () => `Question ${error.entry.label}`);
      throw error;
    } finally {
      this.keep();
    }
  }

  /** A data URL, or null. One that is missing is asked for again, since it may be put there meanwhile. */
  picture(link) {
    if (/^data:image\/[\w.+-]+;base64,/.test(link)) return Promise.resolve(link);
    if (!this.#pictures.has(link)) {
      const asked = this.#request("figure", { link }).then(({ url }) => url, () => null);
      this.#pictures.set(link, asked);
      asked.then((url) => url || this.#pictures.delete(link));
    }
    return this.#pictures.get(link);
  }
}
