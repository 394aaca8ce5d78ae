"use strict";

const LABELS = {
  "other:题号": "Number", question_type: "Type", point_value: "Points", subject: "Subject", question: "Question",
  answer: "Key", solution: "Solution", knowledge_points: "Knowledge points", images: "Figures",
  "other:marking_scheme": "Marking scheme", "other:part_points": "Points of the parts", id: "Id",
  "other:paper": "Whole paper's name", "other:date": "Whole paper's date", "other:paper_total": "Whole paper's points",
  "other:paper_questions": "Whole paper's questions",
};
const labelOf = (name) => LABELS[name] ?? name.replace(/^other:/, "");
const NUMBER_FIELDS = ["other:题号", "other:number"];
const randomName = () => crypto.getRandomValues(new Uint32Array(2)).join("-");
const alike = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** A step or a part as it is written. Points that cannot be read stay text, and the server refuses them. */
function rowMeaning(row) {
  const cells = Object.entries(row).map(([column, text]) => [column, text.trim()]).filter(([, text]) => text);
  return Object.fromEntries(cells.map(([column, text]) => [column, (column === "points" && typedNumber(text)) || text]));
}

/**
 * One question: the server's `view` of it, and `edits`, which are what is on screen, right or wrong.
 * Besides the view's values, an edit may be "checked:<flag>", "removed", or "naming": a subset that is being typed.
 * `from` is its place in the file, or null for a new one, which other tabs know by its `tag`.
 * `clashes` are the edits that the file has changed too.
 */
class Entry {
  constructor(from, view) {
    Object.assign(this, { from, view, edits: {}, clashes: [] });
    // Settled once, so that a question keeps its place in the list while it is checked and saved.
    this.listedFirst = this.flags.length + view.faults.length > 0 || Boolean(view.held);
  }

  /** A question that the file does not have, with these fields. `like` gives their keys and types, and its source. */
  static added(like, values, tag = randomName()) {
    const blank = (value) => (Array.isArray(value) ? [] : typeof value === "string" && "");
    const fields = Object.entries(like.values).filter(([name]) => !name.startsWith("subset:"));
    const blanks = Object.fromEntries(fields.map(([name, value]) => [name, blank(value)]));
    const entry = new Entry(null, { ...like, values: blanks, flags: [], named_in: [], faults: [], held: "", digest: null });
    entry.tag = tag;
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
    if (Array.isArray(value) && this.view.tables?.[name]) return value.filter((row) => Object.values(row).join("").trim()).map(rowMeaning);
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
      const unused = !(name in this.edits) && (kind ? !NUMBER_FIELDS.includes(name) : !["question", "answer"].includes(name));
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

  get number() {
    return NUMBER_FIELDS.map((name) => String(this.get(name) || "").trim()).find(Boolean) ?? "";
  }

  /** Without a number, it goes by its place, which a "#" tells from the numbers of the others. */
  get label() {
    const numbered = NUMBER_FIELDS.some((name) => name in this.view.values);
    return this.number || (this.from === null ? this.newLabel : `${numbered ? "#" : ""}${this.from + 1}`);
  }

  /** The server's reason to hold it back, other than a flag. Once a field is edited, only a save can tell. */
  get held() {
    return Object.keys(this.edits).every((name) => /^(checked:|subset:|naming$)/.test(name)) ? this.view.held : "";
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
  static INHERITED = /^(subject|question_type|point_value|set|other:(date|paper.*|points_assumed|partial_.*|optional_.*))$/;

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
        this.#insert(entry, this.entries.indexOf(before) + 1);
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
    const entry = Entry.added(record.like ?? { ...near.view, values: record.values, numbers: record.numbers }, values, record.tag ?? JSON.stringify([record.at, record.follows]));
    if (!record.like || record.clashes.includes("gone")) entry.clashes.push("gone");
    entry.listedFirst = near.listedFirst;
    return entry;
  }

  #insert(entry, place) {
    const taken = new Set(this.entries.filter((other) => other.from === null).map((other) => other.newLabel));
    for (let count = 1; taken.has((entry.newLabel = count > 1 ? `new ${count}` : "new")); count++);
    this.entries.splice(place, 0, entry);
  }

  /**
   * Take in what another tab changed between two stored drafts. Where both changed a field, this tab's value stays.
   * An edit that they dropped by saving it stays too, until this tab has the saved file.
   */
  absorb(basePending, theirPending) {
    const [base, theirs] = [basePending, theirPending].map((pending) => new Draft(this.paper, pending));
    const saved = ![basePending?.of ?? this.paper.version, this.paper.version].includes(theirPending.of);
    const [before, after, mine] = [base, theirs, this].map(({ entries }) => new Map(entries.map((entry) => [entry.from ?? entry.tag, entry])));
    let previous = null;
    for (const [key, their] of after) {
      const [old, own] = [before.get(key), mine.get(key)];
      if (!own && !old) this.#insert(their, this.entries.indexOf(previous) + 1);
      for (const name of own && old ? Object.keys({ ...old.edits, ...their.edits }) : []) {
        if (!alike(own.get(name), old.get(name)) || (saved && !(name in their.edits))) continue;
        own.set(name, their.get(name));
        if (their.clashes.includes(name) !== old.clashes.includes(name)) own.clashes = their.clashes;
      }
      previous = own ?? (old ? previous : their);
    }
    if (!saved) {
      for (const [key, old] of before) if (!after.has(key) && alike(mine.get(key)?.edits, old.edits)) mine.get(key).set("removed", true);
      for (const key of base.checked) if (!theirs.checked.has(key)) this.checked.delete(key);
    }
    for (const key of theirs.checked) if (!base.checked.has(key)) this.checked.add(key);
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
      const own = from === null ? { like: view, follows, tag: entry.tag } : { values: view.values, numbers: view.numbers };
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
      // Another tab may have added a question meanwhile, or taken back a removal.
      const wasSent = new Set(sent);
      const entries = this.entries.filter((entry) => wasSent.has(entry) || !entry.removed)
        .map((entry) => (wasSent.has(entry) || entry.from === null ? entry : Object.assign(Entry.added(entry.view, entry.values), { newLabel: "new" })));
      sent.forEach((entry, from) => {
        const names = Object.keys({ ...shown[from], ...entry.values });
        const later = names.filter((name) => !alike(entry.get(name), shown[from][name] ?? false)).map((name) => [name, entry.get(name)]);
        Object.assign(entry, { from, view: paper.views[from], edits: {} });
        for (const [name, value] of later) entry.set(name, value);
      });
      Object.assign(this, { paper, entries });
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
    return entry.flags.filter((key) => !entry.get(`checked:${key}`) && !this.checked.has(key));
  }

  /** How many things keep it out of a release. The server has said which flags count, by the rule of `release`. */
  holds(entry) {
    const flags = [...this.flagsLeft(entry), ...this.paper.against_all.filter((key) => !this.checked.has(key))];
    return flags.filter((key) => !this.paper.harmless.includes(key)).length || Number(Boolean(entry.held || entry.view.faults.length));
  }

  /** The records as a save would write them, for when the server cannot. */
  get records() {
    const ofPaper = this.paper.flags.filter(({ key, names }) => !names.length && !this.checked.has(key)).map(({ text }) => text);
    return this.kept.map((entry, place) => {
      const { from, set } = entry.correction;
      const unread = Object.keys(entry.edits).filter((name) => entry.refusal(name)).map((name) => [entry.view.keys[name] ?? name.replace(/^other:/, ""), entry.get(name)]);
      const record = { ...this.paper.questions[from], ...set, ...Object.fromEntries(unread) };
      const ticks = Object.keys(entry.values).filter((name) => name.startsWith("subset:")).map((name) => [name.slice("subset:".length), entry.get(name)]);
      if (Object.keys(entry.edits).some((name) => /^(subset:|naming)/.test(name))) {
        for (const [name, ticked] of ticks) if (typeof record[name] === "boolean") record[name] = ticked;
        record[entry.view.keys.subset ?? "subset"] = [...ticks.map(([name, ticked]) => ticked && name), entry.meaning("naming")].filter(Boolean);
      }
      const flags = [...this.flagsLeft(entry), ...(place ? [] : ofPaper)];
      return flags.length || record.flags ? { ...record, flags } : record;
    });
  }

  /** Of a group of electives, only as many count as are to be answered: those with the most points. */
  get points() {
    const groups = new Map();
    for (const entry of this.kept) {
      const [group, choice] = ["group", "choice"].map((name) => entry.get(`other:optional_${name}`) || entry);
      const choices = groups.get(group) ?? Object.assign(new Map(), { count: Number(entry.get("other:optional_count")) || 1 });
      choices.set(choice, (choices.get(choice) ?? 0) + (entry.meaning("point_value") || 0));
      groups.set(group, choices);
    }
    const counted = (choices) => [...choices.values()].sort((one, other) => other - one).slice(0, choices.count);
    return [...groups.values()].flatMap(counted).reduce((sum, points) => sum + points, 0);
  }

  /** An empty question in its neighbour's section, for one that the parser missed. `side` is 0 before it, 1 after. */
  add(neighbour, side) {
    const values = Object.fromEntries(Object.entries(neighbour.values).filter(([name]) => Draft.INHERITED.test(name)));
    if (neighbour.get("id")) {
      values.id = neighbour.get("id");
      while (this.entries.some((other) => other.get("id") === values.id)) values.id += side ? "b" : "a";
    }
    if (neighbour.number) {
      const next = /^\d+$/.test(neighbour.number) && Number(neighbour.number) + (side ? 1 : -1);
      const isTaken = (number) => this.entries.some((other) => other.number === number);
      let number = next && !isTaken(String(next)) ? String(next) : neighbour.number;
      while (isTaken(number)) number += side ? "b" : "a";
      values[NUMBER_FIELDS.find((name) => neighbour.get(name))] = number;
    }
    const entry = Object.assign(Entry.added(neighbour.view, values), { listedFirst: neighbour.listedFirst });
    this.#insert(entry, this.entries.indexOf(neighbour) + side);
    return entry;
  }
}

/**
 * One paper between the server and the browser's storage. Every tab of the browser works on the same draft.
 * The storage has no lock, so a stored draft says in `writes` how many of each tab's writes it includes. A tab whose
 * write was overtaken merges it in again.
 */
class Session {
  static #REMEMBERED = 200;
  draft = null;
  saving = false;
  storageFault = "";
  #seen = null; // what the storage held when this tab last read or wrote it
  #tab = randomName();
  #writes = {};
  #beforeWrite = new Map(); // by the number of each recent write of this tab: what it had seen until then
  #outdated = false; // another tab has saved the file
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

  /** Corrections from their stored text, or null if this release cannot read them. */
  static #parsed(text) {
    try {
      const pending = JSON.parse(text);
      return pending.format === Draft.FORMAT.format && pending.version === Draft.FORMAT.version ? pending : null;
    } catch {
      return null;
    }
  }

  get stored() {
    return Session.#parsed(this.#stored());
  }

  /** What this tab had seen before the first of its writes that `pending` lacks; undefined if it lacks none. */
  #beforeOvertaken(pending) {
    return this.#beforeWrite.get((pending.writes?.[this.#tab] ?? 0) + 1);
  }

  #see(text) {
    this.#seen = text;
    this.#writes = { ...Session.#parsed(text)?.writes, [this.#tab]: this.#writes[this.#tab] ?? 0 };
  }

  /** Take into the draft what other tabs have stored. True if there was anything. */
  #absorb() {
    const text = this.#stored();
    const theirs = text !== this.#seen && Session.#parsed(text);
    if (!theirs) return false;
    const overtaken = this.#beforeOvertaken(theirs);
    this.draft.absorb(Session.#parsed(overtaken === undefined ? this.#seen : overtaken), theirs);
    this.#outdated ||= theirs.of !== this.draft.paper.version;
    this.#see(text);
    return true;
  }

  /** Call it after every edit. With no corrections left, it still tells the other tabs the file's version. */
  keep() {
    const absorbed = this.#absorb();
    try {
      if (this.#stored() && !this.stored) throw new Error("it holds a draft of another release");
      const count = this.#writes[this.#tab] + 1;
      const text = JSON.stringify({ ...this.draft.pending, writes: { ...this.#writes, [this.#tab]: count } });
      localStorage.setItem(this.place, text);
      this.#beforeWrite.set(count, this.#seen).delete(count - Session.#REMEMBERED);
      [this.#writes[this.#tab], this.#seen, this.storageFault] = [count, text, ""];
    } catch (error) {
      this.storageFault = `The browser cannot keep your corrections (${error.message}). Save before you close this page.`;
    }
    return absorbed;
  }

  async open() {
    this.#adopt(await this.#request("questions"));
  }

  #adopt(paper) {
    this.#see(this.#stored());
    this.draft = new Draft(paper, this.stored);
  }

  /** Take over what another tab has done. True if there was anything. */
  async follow() {
    const behind = () => this.draft && !this.saving && !this.storageFault && this.stored && (this.#outdated || this.#stored() !== this.#seen);
    if (!behind()) return false;
    // At once, since this tab may be closed while it waits for the file.
    const overtaken = this.#stored() !== this.#seen && this.#beforeOvertaken(this.stored) !== undefined && this.keep();
    const current = !this.#outdated && this.stored.of === this.draft.paper.version;
    if (current && (overtaken || document.hidden)) return overtaken; // a hidden tab can catch up when it is shown
    const paper = current ? null : await this.#request("questions").catch(() => null);
    if (!behind()) return overtaken;
    if (this.#beforeOvertaken(this.stored) !== undefined) this.keep();
    this.#adopt(paper ?? this.draft.paper);
    this.#outdated = false;
    return true;
  }

  /** Merge the draft with what is on disk now. */
  async merge() {
    const paper = await this.#request("questions");
    this.#absorb();
    this.draft = new Draft(paper, this.draft.pending);
    this.#outdated = false;
    this.keep();
  }

  /** An error may name its `entry`. Its `status` is 409 if the file has changed, and `merge` is needed. */
  async save() {
    this.#absorb();
    const [entry, obstacle] = this.draft.obstacle ?? [];
    if (entry) throw Object.assign(new Error(`Question ${entry.label}: ${obstacle}`), { entry });
    const { sent, saved, request } = this.draft.sending();
    try {
      const paper = await this.#request("questions", {}, request);
      this.#absorb(); // what was typed in other tabs meanwhile is then kept like what was typed here
      saved(paper);
    } catch (error) {
      error.entry = sent[error.position];
      if (error.entry) error.message = error.message.replace(/^Question [^:]*/, () => `Question ${error.entry.label}`);
      throw error;
    } finally {
      this.keep();
    }
  }

  /** A data URL, or null. The server is asked each time, and sends the picture only if its file has changed. */
  async picture(link) {
    if (/^data:image\/[\w.+-]+;base64,/.test(link)) return link;
    const known = this.#pictures.get(link);
    const answer = await this.#request("figure", { link, stamp: known?.stamp ?? "" }).catch(() => ({}));
    if ("url" in answer) this.#pictures.set(link, answer);
    return this.#pictures.get(link)?.url ?? null;
  }
}
