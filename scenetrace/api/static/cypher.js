// The read-only console, with the cookbook.

import { call, request } from "./api.js";
import { byId, counted, html, on, show, traceLink } from "./dom.js";

const SHOWN = 1000;
let recipes = null;

export async function openCypher() {
  if (recipes) return;
  recipes = await call("cookbook");
  byId("recipes").append(...recipes.map((recipe, value) => html("option", { value }, recipe.title)));
}

function typed() {
  try {
    return { query: byId("query").value, parameters: JSON.parse(byId("parameters").value || "{}") };
  } catch {
    throw new Error('The parameters must be JSON, such as {"name": "cup"}.');
  }
}

function cell(column, value) {
  if (typeof value !== "string") return JSON.stringify(value);
  return column === "trace_id" ? traceLink(value, value.slice(0, 8)) : value;
}

on("recipes", "change", ({ target }) => {
  const recipe = recipes[target.value];
  if (!recipe) return;
  show(byId("about"), recipe.about.replaceAll("`", ""));
  byId("query").value = recipe.query;
  byId("parameters").value = JSON.stringify(recipe.parameters);
});

on("query-form", "submit", async () => {
  show(byId("rows"));
  const { columns, rows } = await call("cypher", { json: typed() });
  show(byId("rows"),
    html("p", { class: "quiet" }, counted(rows.length, "row"), rows.length > SHOWN && `; the first ${SHOWN} are shown`),
    html("table", {},
      html("tr", {}, columns.map((column) => html("th", { scope: "col" }, column))),
      rows.slice(0, SHOWN).map((row) => html("tr", {}, columns.map((column) => html("td", {}, cell(column, row[column])))))));
});

on("query", "keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("query-form").requestSubmit();
});

on("csv", "click", async () => {
  const href = URL.createObjectURL(await (await request("cypher", { json: typed(), accept: "text/csv" })).blob());
  html("a", { href, download: "rows.csv" }).click();
  URL.revokeObjectURL(href);
});
