"use strict";

/** One question with its unsaved corrections. `from` is its place in the file, or null for a new one. */
class Entry {
  constructor(draft, from, stored) {
    Object.assign(this, { draft, from, stored, changes: {}, removed: false });
  }

  get fields() {
    return { ...this.stored, ...this.changes };
  }

  /** The key that this question, or else its paper, uses for a role such as "answer": 答案, or an English one. */
  name(role) {
    const names = Object.keys(this.draft.roles).filter((name) => this.draft.roles[name][0] === role);
    names.sort((a, b) => this.draft.roles[a][1] - this.draft.roles[b][1]);
    return names.find((name) => name in this.stored) ?? names[0] ?? role;
  }

  text(role) {
    return this.list(role).join("\n");
  }

  list(role) {
    return [this.fields[this.name(role)] ?? []].flat().map(String).filter(Boolean);
  }

  set(name, value) {
    if (JSON.stringify(value) === JSON.stringify(this.stored[name])) delete this.changes[name];
    else this.changes[name] = value;
  }

  get changed() {
    return this.from === null ? !this.removed : this.removed || Object.keys(this.changes).length > 0;
  }

  get label() {
    return String(this.fields["题号"] || (this.from === null ? "new" : this.from + 1));
  }
}

/** A paper as the server sent it, and the corrections to it. */
class Draft {
  constructor(name, paper) {
    Object.assign(this, paper, { name });
    this.entries = paper.questions.map((stored, from) => new Entry(this, from, stored));
  }

  static async request(route, query, body) {
    const sending = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(`${route}?${new URLSearchParams(query)}`, sending).catch(() => {
      throw new Error("The review command is no longer running.");
    });
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.error);
    return answer;
  }

  static async open(name) {
    return new Draft(name, await Draft.request("questions", { paper: name }));
  }

  async save() {
    const questions = this.kept.map(({ from, changes }) => ({ from, set: changes }));
    return new Draft(this.name, await Draft.request("questions", { paper: this.name }, { version: this.version, questions }));
  }

  get kept() {
    return this.entries.filter((entry) => !entry.removed);
  }

  /** Choose-one questions count once a group: the dearest choice. */
  get points() {
    const groups = new Map();
    for (const entry of this.kept) {
      const { optional_group: group, optional_choice: choice } = entry.fields;
      const choices = groups.get(group || entry) ?? new Map();
      choices.set(choice || entry, (choices.get(choice || entry) ?? 0) + (Number(entry.text("point_value")) || 0));
      groups.set(group || entry, choices);
    }
    return [...groups.values()].reduce((sum, choices) => sum + Math.max(...choices.values()), 0);
  }

  /** An empty question with its neighbour's fields, subject and type, for one that the parser missed. */
  addAfter(neighbour) {
    const entry = new Entry(this, null, {});
    const inherited = ["subject", "question_type", "point_value", "set"].map((role) => neighbour.name(role));
    for (const [name, value] of Object.entries(neighbour.fields)) {
      if (inherited.includes(name)) entry.changes[name] = value;
      else if (name in this.roles || name === "题号") entry.changes[name] = Array.isArray(value) ? [] : "";
    }
    if (neighbour.text("id")) {
      let id = neighbour.text("id");
      while (this.entries.some((other) => other.text("id") === id)) id += "b";
      entry.changes[neighbour.name("id")] = id;
    }
    this.entries.splice(this.entries.indexOf(neighbour) + 1, 0, entry);
    return entry;
  }

  #figures = new Map();

  figure(link) {
    if (!this.#figures.has(link)) {
      this.#figures.set(link, Draft.request("figure", { paper: this.name, link }).catch(() => ({ url: null })));
    }
    return this.#figures.get(link).then(({ url }) => ({ name: link, url }));
  }
}
