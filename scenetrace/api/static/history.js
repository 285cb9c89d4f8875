// Stored traces. The filters are in the address, so a list can be shared.

import { call } from "./api.js";
import { answerChange, byId, counted, html, on, say, show, staleBadge, traceLink } from "./dom.js";

let filters = {};
let cursor = null;

export async function openHistory(parameters) {
  filters = Object.fromEntries(parameters);
  for (const field of byId("filters").querySelectorAll("[name]")) field.value = filters[field.name] ?? "";
  show(byId("changes"));
  await list(true);
}

async function list(afresh) {
  const page = await call("traces", { query: { ...filters, cursor: afresh ? null : cursor, limit: 30 } });
  cursor = page.next_cursor;
  byId("more").hidden = !cursor;
  const rows = page.items.map((trace) => html("li", {},
    traceLink(trace.trace_id, trace.question), " ", html("strong", {}, trace.answer), staleBadge(trace),
    html("div", { class: "quiet" }, [
      trace.scene_id ?? "no scene", trace.answered_by, trace.confidence.toFixed(2),
      new Date(trace.created_at).toLocaleString(),
    ].join(" · "))));
  if (afresh) show(byId("traces"), rows.length ? rows : html("li", { class: "quiet" }, "No traces."));
  else byId("traces").append(...rows);
}

on("filters", "submit", () => {
  const given = [...new FormData(byId("filters"))].filter(([, value]) => value);
  location.hash = `#/history?${new URLSearchParams(given)}`;
});

on("more", "click", () => list(false));

on("recheck", "click", async () => {
  const { stale, ...json } = filters;
  const { rechecked, changed, remaining } = await call("traces/recheck", { json });
  say(`Rechecked ${counted(rechecked, "trace")}: ${changed.length} changed, ${remaining} still stale.`);
  show(byId("changes"), changed.map(answerChange));
  await list(true);
});
