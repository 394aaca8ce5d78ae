"use strict";

/** Shows the view that the address names. */
(() => {
  if (!Archive.tables.length) return;
  const tabs = [...document.querySelectorAll("nav a")];
  const lastScripts = new Map(); // a table's Scripts tab leads back to where the reader was
  let present = null;

  function show() {
    const state = Route.read();
    const number = Math.max(0, Archive.tables.findIndex((table) => table.name === state.table));
    const table = Archive.tables[number];
    if (state.q && !state.view) return Route.go({ view: "scripts" }, { replace: true });
    const view = tabs.some((tab) => tab.dataset.view === state.view) ? state.view : "results";
    const section = byId(view === "scripts" ? view : `${view}-${number}`);
    if (view === "scripts") lastScripts.set(table, state);
    byId("table").selectedIndex = number;
    byId("table").onchange = ({ target }) => {
      location.hash = Route.link({ table: Archive.tables[target.selectedIndex].name, view }, {});
    };
    for (const tab of tabs) {
      const base = tab.dataset.view === "scripts" && lastScripts.get(table);
      tab.href = Route.link({ table: table.name, view: tab.dataset.view }, base || {});
      tab.setAttribute("aria-current", tab.dataset.view === view);
    }
    for (const other of document.querySelectorAll(".view")) other.hidden = other !== section;
    if (present && present !== section) scrollTo(0, 0);
    present = section;

    for (const gaps of section.querySelectorAll(".gaps:empty")) showGaps(gaps, table);
    for (const answer of section.querySelectorAll(".answer")) answer.replaceWith(Typeset.answer(answer.textContent));
    for (const save of section.querySelectorAll("a.save")) save.href = save.closest("figure").querySelector("img").src;
    if (view !== "scripts") return;
    Browse.show(table, state).catch((error) => {
      fill(byId("question"), el("p.notice", `The scripts cannot be read (${error.message}). Write the report again, or try a newer browser.`));
    });
  }

  addEventListener("hashchange", show);
  show();
})();
