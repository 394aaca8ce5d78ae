"use strict";

/** All that the page shows is in the address after the #, so any view can be linked to and gone back to. */
const Route = {
  read: () => Object.fromEntries(new URLSearchParams(location.hash.slice(1))),

  /** The present address with some changes. An empty value removes its name. */
  link(changes, base = Route.read()) {
    return `#${new URLSearchParams(Object.entries({ ...base, ...changes }).filter(([, value]) => value))}`;
  },

  /** The changes that open a question afresh, or with "" close it. */
  question: (q) => ({ q, show: "", sample: "", vsSample: "" }),

  go(changes, { replace = false } = {}) {
    if (replace) location.replace(Route.link(changes));
    else location.hash = Route.link(changes);
  },
};

/** A labelled drop-down list. `options` are [value, text] pairs. */
function chooser(label, options, value, choose) {
  const list = el("select", { "aria-label": label }, options.map(([value, text]) => el("option", { value }, text)));
  list.value = value;
  list.onchange = () => choose(list.value);
  return el("label.field", el("span", label), list);
}
