"use strict";

/** Shows the view that the address names. A view's tab leads back to where the reader was in it. */
(() => {
  const tabs = [...document.querySelectorAll("nav a")];
  const [states, tops] = [new Map(), new Map()];
  let present = null;
  const isSame = (one, other) => one && Route.link({ view: "" }, one) === Route.link({ view: "" }, other);

  async function show() {
    const state = Route.read();
    if (state.q && !state.view) return Route.go({ view: "scripts" }, { replace: true });
    const view = tabs.some((tab) => tab.dataset.view === state.view) ? state.view : "results";
    const [entering, returning] = [view !== present, isSame(states.get(view), state)];
    if (entering) tops.set(present, scrollY);
    states.set((present = view), state);
    for (const tab of tabs) {
      tab.href = Route.link({ view: tab.dataset.view }, states.get(tab.dataset.view) ?? {});
      tab.setAttribute("aria-current", tab.dataset.view === view);
      byId(tab.dataset.view).hidden = tab.dataset.view !== view;
    }
    if (entering && !returning) scrollTo(0, 0);
    if (view === "results") showResults(Archive.table, state);
    if (entering && returning) scrollTo(0, tops.get(view) ?? 0);
    if (view === "corrections") Correcting.show();
    if (view === "suspects" && !byId("suspect-list").firstChild) await showSuspects(byId("suspect-list"));
    if (view === "paper") await MarkedPaper.show(state);
    if (view === "scripts") await Browse.show(state);
  }

  history.scrollRestoration = "manual";
  addEventListener("hashchange", show);
  show();
})();
