// Shows the view that the address names: #/ask/SCENE, #/trace/ID/STEP, #/history?FILTERS, #/cypher.

import { openScene, openTrace, suggestScenes } from "./ask.js";
import { openCypher } from "./cypher.js";
import { byId, guarded, say, show } from "./dom.js";
import { openHistory } from "./history.js";

const follow = guarded(async () => {
  const [path, query] = location.hash.slice(2).split("?");
  const [name, id, step] = path.split("/").map(decodeURIComponent);
  const view = ["history", "cypher"].includes(name) ? name : "ask";
  byId("fact").close();
  show(byId("error"));
  say("");
  for (const link of document.querySelectorAll("[data-view]")) {
    link.ariaCurrent = link.dataset.view === view ? "page" : null;
    byId(link.dataset.view).hidden = link.dataset.view !== view;
  }
  if (name === "history") await openHistory(new URLSearchParams(query));
  else if (name === "cypher") await openCypher();
  else if (name === "trace") await openTrace(id, step);
  else await openScene(id);
});

addEventListener("hashchange", follow);
guarded(suggestScenes)();
follow();
