// The photo, or a blank frame, with a step's objects lit.

import { call, request } from "./api.js";
import { byId, html, show, svg } from "./dom.js";

const LIT = 8;
let photo = { hash: null, url: null };

export async function loadScene(id, version) {
  const scene = await call(`scenes/${encodeURIComponent(id)}`, { query: { version } });
  if (scene.photo && scene.photo !== photo.hash) {
    // The graph is of use even where the photo's file is missing.
    const blob = await request(`photos/${scene.photo}`).then((found) => found.blob(), () => null);
    URL.revokeObjectURL(photo.url);
    photo = { hash: scene.photo, url: blob && URL.createObjectURL(blob) };
  }
  return { ...scene, url: scene.photo && photo.url };
}

function litLabels(step) {
  const labels = new Map();
  for (const node of step?.attended ?? []) labels.set(node.id, `${node.name} ${node.weight.toFixed(2)}`);
  for (const hop of step?.hops.filter((each) => each.supporting) ?? []) {
    for (const end of ["head", "tail"]) {
      if (!labels.has(hop[`${end}_id`])) labels.set(hop[`${end}_id`], hop[end]);
    }
  }
  return labels;
}

// Objects without boxes get places on a grid.
function placed(scene) {
  const boxes = scene.objects.map((item) => item.box).filter(Boolean);
  const width = scene.width > 0 ? scene.width : Math.max(640, ...boxes.map(([x, , w]) => x + w));
  const height = scene.height > 0 ? scene.height : Math.max(400, ...boxes.map(([, y, , h]) => y + h));
  const columns = Math.ceil(Math.sqrt(scene.objects.length));
  const [w, h] = [width / columns, height / Math.ceil(scene.objects.length / columns)];
  const cell = (i) => [((i % columns) + 0.05) * w, (Math.floor(i / columns) + 0.05) * h, 0.9 * w, 0.9 * h];
  const objects = scene.objects.map((item, i) => ({ ...item, box: item.box ?? cell(i) }));
  return { width, height, objects };
}

const rect = ([x, y, width, height], attributes) =>
  svg("rect", { x, y, width: Math.max(width, 0), height: Math.max(height, 0), ...attributes });

export function drawStage(scene, step) {
  if (!scene) {
    show(byId("stage"), html("p", { class: "quiet" }, "Pick a scene, or drop a photo here."));
    return;
  }
  const { width, height, objects } = placed(scene);
  const whole = [0, 0, width, height];
  const labels = litLabels(step);
  const parts = new Map([...objects, ...scene.regions].map((part) => [part.id, part]));
  const lit = [...labels.keys()].filter((id) => parts.has(id)).slice(0, LIT).map((id) => parts.get(id));
  const size = Math.max(width, height) / 36;
  const label = ({ box: [x, y] }, text, kind) => svg("text", {
    x: Math.max(0, Math.min(x + size / 4, width - 0.6 * size * text.length)),
    y: Math.min(Math.max(y, 0) + size, height),
    "font-size": size,
    class: kind,
  }, text);
  const dim = objects.filter((item) => !lit.includes(item) && !(scene.url && step));
  const description = lit.length ? `. Lit: ${lit.map((part) => labels.get(part.id)).join(", ")}` : "";
  show(byId("stage"), svg("svg", { viewBox: whole.join(" "), role: "img", "aria-label": `Scene ${scene.id}${description}` },
    scene.url ? svg("image", { href: scene.url, width, height, preserveAspectRatio: "none" }) : rect(whole, { class: "frame" }),
    svg("mask", { id: "holes" }, rect(whole, { fill: "white" }), lit.map((part) => rect(part.box, { fill: "black" }))),
    lit.length > 0 && rect(whole, { class: "shade", mask: "url(#holes)" }),
    dim.map((item) => [rect(item.box, { class: "box" }), label(item, item.name)]),
    lit.map((part) => rect(part.box, { class: "box lit" })),
    lit.toReversed().map((part) => label(part, labels.get(part.id), "lit")),
  ));
}
