"use strict";

/** The controls for one question's fields. `changed()` is called after each edit. */
function fieldsForm(entry, changed) {
  const LABELS = {
    question_type: "Type", point_value: "Points", subject: "Subject", question: "Question", answer: "Key",
    solution: "Solution", knowledge_points: "Knowledge points", images: "Figures", id: "Id",
  };
  const OTHER_LABELS = { 题号: "Number" };
  const NOT_SHOWN = ["flags", "source_lines", entry.name("subset")];
  const roles = new Map(Object.keys(LABELS).map((role) => [entry.name(role), role]));

  function set(name, value) {
    entry.set(name, value);
    changed();
  }

  function box(value, label, edited) {
    const rows = Math.min(12, value.split("\n").reduce((sum, line) => sum + 1 + Math.floor(line.length / 50), 0));
    const area = el("textarea", { value, rows, spellcheck: false, "aria-label": label });
    area.oninput = () => edited(area.value);
    return area;
  }

  /** A box for each item, because an item may hold line breaks and commas. */
  function listControl(name, label, noun) {
    const items = [entry.fields[name] ?? []].flat().map(String);
    const holder = el("div.items");
    const store = () => set(name, items.filter((item) => item.trim()));
    const edit = (place, text) => {
      items[place] = text;
      store();
    };
    const remove = (place) => {
      items.splice(place, 1);
      store();
      draw();
    };
    const add = () => {
      items.push("");
      draw();
      holder.querySelector(".row:last-of-type textarea").focus();
    };
    const draw = () => fill(holder,
      items.map((item, place) => el("div.row",
        box(item, `${label} ${place + 1}`, (text) => edit(place, text)),
        el("button", { type: "button", "aria-label": `Remove ${noun} ${place + 1}`, onclick: () => remove(place) }, "×"))),
      el("button", { type: "button", onclick: add }, `Add ${noun}`));
    if (!items.length && noun === "a part") items.push("");
    return draw();
  }

  function field(name) {
    const role = roles.get(name);
    const label = LABELS[role] ?? OTHER_LABELS[name] ?? name;
    const title = el("span", label, label.toLowerCase() !== name.toLowerCase() && ` · ${name}`);
    const value = entry.fields[name];
    // An empty field has the type that the paper's other questions give it.
    const sample = value ?? entry.draft.entries.map((other) => other.fields[name]).find((other) => (other ?? null) !== null);
    const plain = (item) => typeof item === "string" || (role && typeof item === "number");
    if (role === "answer" || role === "images" || (Array.isArray(sample) && sample.every(plain))) {
      return el("div.field.whole", title, listControl(name, label, { answer: "a part", images: "a figure" }[role] ?? "an item"));
    }
    if (sample && typeof sample === "object") return null; // kept as it is
    if (role === "question" || role === "solution" || String(value).includes("\n")) {
      return el("div.field.whole", title, box(String(value ?? ""), label, (text) => set(name, text)));
    }
    const input = el("input", { value: value ?? "", "aria-label": label });
    let read = () => input.value;
    if (typeof sample === "boolean") {
      Object.assign(input, { type: "checkbox", checked: Boolean(value) });
      read = () => input.checked;
    } else if (typeof sample === "number" || (role === "point_value" && typeof value !== "string")) {
      Object.assign(input, { type: "number", step: "any" }, role === "point_value" && { min: 0 });
      read = () => (input.value === "" ? null : input.valueAsNumber);
    }
    input.oninput = () => input.reportValidity() && set(name, read());
    return el(role === "knowledge_points" || role === "id" ? "label.field.whole" : "label.field", title, input);
  }

  const first = ["题号", ...["question_type", "point_value", "subject"].map((role) => entry.name(role))];
  const names = new Set([...first.filter((name) => name !== "题号" || name in entry.fields), ...roles.keys(), ...Object.keys(entry.fields)]);
  if (!(entry.name("id") in entry.fields)) names.delete(entry.name("id"));
  return el("div.fields", [...names].filter((name) => !NOT_SHOWN.includes(name)).map(field));
}

/** A tick for each known subset, and a box for naming another. */
function subsetsForm(entry, changed) {
  const holder = el("div.row.subsets");
  const isIn = (name) => entry.list("subset").includes(name) || entry.fields[name] === true;

  function tag(name, member) {
    const others = entry.list("subset").filter((other) => other !== name);
    const field = entry.name("subset");
    if (member || others.length || field in entry.stored) entry.set(field, member ? [...others, name] : others);
    else delete entry.changes[field];
    if (typeof entry.fields[name] === "boolean") entry.set(name, member);
    changed();
  }

  function draw() {
    const names = new Set([...entry.draft.subsets, ...entry.draft.entries.flatMap((other) => other.list("subset"))]);
    const tick = (name) =>
      el("label", el("input", { type: "checkbox", checked: isIn(name), onchange: ({ target }) => tag(name, target.checked) }), name);
    const another = el("input", { placeholder: "another…", size: 9, "aria-label": "Another subset" });
    another.onchange = () => {
      if (!another.value.trim()) return;
      tag(another.value.trim(), true);
      setTimeout(draw);
    };
    return fill(holder, [...names].map(tick), another);
  }

  return draw();
}
