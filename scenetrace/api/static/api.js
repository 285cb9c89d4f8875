// Calls the API, asking for a token when the server wants one.

import { byId } from "./dom.js";

let asking = null;
let bookmark = "";

function askForToken() {
  const dialog = byId("login");
  asking ??= new Promise((resolve) => {
    dialog.returnValue = "";
    dialog.addEventListener("close", () => {
      asking = null;
      if (dialog.returnValue) sessionStorage.setItem("token", byId("token").value.trim());
      byId("token").value = "";
      resolve(Boolean(dialog.returnValue));
    }, { once: true });
    dialog.showModal();
  });
  return asking;
}

export async function request(path, { query, json, body, method, accept } = {}) {
  const token = sessionStorage.getItem("token");
  const given = Object.entries(query ?? {}).filter(([, value]) => value);
  const response = await fetch(`v1/${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`, {
    method: method ?? (json || body ? "POST" : "GET"),
    body: json ? JSON.stringify(json) : body,
    headers: {
      ...(token && { Authorization: `Bearer ${token}` }),
      ...(json && { "Content-Type": "application/json" }),
      ...(accept && { Accept: accept }),
      ...(bookmark && { "Scenetrace-Bookmark": bookmark }),
    },
  });
  // A bookmark that was refused, as after a change of database, is not sent again.
  bookmark = response.headers.get("Scenetrace-Bookmark") ?? "";
  if (response.status === 401 && (await askForToken())) {
    return request(path, { query, json, body, method, accept });
  }
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: response.statusText }));
  throw Object.assign(new Error(problem.detail), { status: response.status });
}

export const call = async (path, options) => (await request(path, options)).json();
