// A fact's dialog: what relies on it, and retracting or restoring it.

import { call } from "./api.js";
import { answerChange, byId, counted, html, on, show, staleBadge, traceLink } from "./dom.js";

let current = null;

export async function openFact(hop) {
  current = { head: hop.head, relation: hop.relation, tail: hop.tail };
  await refresh();
  byId("why").value = "";
  show(byId("outcome"));
  byId("fact").showModal();
}

async function refresh() {
  const { fact, count, answers } = await call("facts/impact", { query: current });
  const live = fact.status === "live";
  const state = live ? `Weight ${fact.weight}, from ${fact.sources.join(", ") || "an edit"}` : `It is ${fact.status}`;
  byId("change").value = live ? "retract" : "restore";
  show(byId("change"), live ? "Retract" : "Restore");
  byId("change").hidden = byId("preview").hidden = fact.status === "absent";
  show(byId("fact-title"), `${fact.head} ${fact.relation} ${fact.tail}`);
  show(byId("fact-state"), `${state}. ${counted(count, "answer")} relied on it.`);
  show(byId("reliant"), answers.map((each) =>
    html("li", {}, traceLink(each.trace_id, each.question), ` ${each.answer}`, staleBadge(each))));
}

const edit = (options) =>
  call("facts", { json: { ...current, action: byId("change").value, why: byId("why").value, ...options } });

on("preview", "click", async () => {
  const { answers, answers_tried } = await edit({ answers: true });
  show(byId("outcome"), `${answers.length} of ${counted(answers_tried, "question")} would get another answer.`,
    html("ul", { class: "list" }, answers.map(answerChange)));
});

on("change", "click", async () => {
  const done = await edit();
  await refresh();
  show(byId("outcome"), done.id ? `Edit ${done.id} marked ${counted(done.stale, "trace")} stale. ` : "Nothing changed. ",
    html("a", { href: "#/history?stale=true" }, "See the stale answers"));
  dispatchEvent(new Event("edited"));
});
