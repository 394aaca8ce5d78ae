"use strict";

/** The public page. Its filters choose among leaderboards that were calculated with the table, so it needs no marks. */
(() => {
  const table = JSON.parse(byId("index").textContent);
  const lists = [...document.querySelectorAll("#filters select")];
  const whole = { board: byId("board").firstElementChild, size: byId("size").textContent };
  const boards = new Map([...document.querySelectorAll("template[data-views]")].flatMap((template) => (
    JSON.parse(template.dataset.views).map((view) => [JSON.stringify(view), template.content.firstElementChild])
  )));

  function filter(state) {
    const view = lists.map((list) => state[list.name] ?? "");
    const [board, chosen] = [boards.get(JSON.stringify(view))?.cloneNode(true), view.filter(Boolean)];
    lists.forEach((list, place) => (list.value = view[place]));
    if (!chosen.length) fill(byId("board"), whole.board);
    else fill(byId("board"), board ?? el("p", "No question passes these filters. ", el("a", { href: "#" }, "Show all")));
    byId("scope").hidden = !chosen.length;
    fill(byId("size"), chosen.length ? [board?.dataset.questions ?? "0 questions", ...chosen].join(", ") : whole.size);
  }

  function show() {
    const state = Route.read();
    filter(state);
    showResults(table, state);
  }

  for (const list of lists) list.onchange = () => Route.go({ [list.name]: list.value, section: "leaderboard" });
  addEventListener("hashchange", show);
  show();
})();
