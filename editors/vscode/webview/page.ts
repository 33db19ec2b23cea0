// The graph's page: messages, zoom and panning.
import type { Drawing, PageMessage } from "../src/graph.ts";
import { draw } from "./draw.ts";

const ZOOM_STEP = 1.25;
const ZOOM_RANGE = { least: 0.05, most: 4 };
/** A graph opens whole, unless that would make it too small to read or comically large. */
const OPENING_RANGE = { least: 0.6, most: 1.15 };
/** A press that moves further than this many pixels is a drag, and no click. */
const DRAG_DISTANCE = 4;

const api = acquireVsCodeApi();
const send = (message: PageMessage) => api.postMessage(message);

function byId(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}.`);
  return found;
}

const viewport = byId("viewport");
let drawing: SVGSVGElement | undefined;
let entry: string | undefined;
let zoom = 1;
let zoomedByHand = false;
let dragged = 0;

function zoomTo(wanted: number, { least, most } = ZOOM_RANGE): void {
  zoom = Math.min(most, Math.max(least, wanted));
  drawing?.setAttribute("width", String(Math.floor(drawing.viewBox.baseVal.width * zoom)));
  drawing?.setAttribute("height", String(Math.floor(drawing.viewBox.baseVal.height * zoom)));
}

function wholeZoom(): number {
  const { width, height } = drawing?.viewBox.baseVal ?? { width: 1, height: 1 };
  return Math.min(viewport.offsetWidth / width, viewport.offsetHeight / height, OPENING_RANGE.most);
}

function applyZoom(): void {
  if (zoomedByHand) zoomTo(zoom);
  else zoomTo(wholeZoom(), OPENING_RANGE);
}

/** Keeps the middle of the view where it is. */
function zoomBy(factor: number): void {
  const { scrollLeft, scrollTop, clientWidth, clientHeight } = viewport;
  const before = zoom;
  zoomedByHand = true;
  zoomTo(zoom * factor);
  const scrolled = (offset: number, size: number) => ((offset + size / 2) * zoom) / before - size / 2;
  viewport.scrollTo(scrolled(scrollLeft, clientWidth), scrolled(scrollTop, clientHeight));
}

function show({ graph, query, canFold }: Drawing): void {
  api.setState(query);
  byId("fold").hidden = !canFold;
  const { scrollLeft, scrollTop } = viewport;
  const isNew = graph.entry !== entry;
  entry = graph.entry;
  zoomedByHand &&= !isNew;
  byId("entry").textContent = graph.entry;
  byId("notes").textContent = graph.notes.join(" ");
  drawing = draw(viewport, graph, (part) => send({ kind: "open", part }));
  applyZoom();
  const focus = drawing.querySelector(".caption.back") ?? drawing.querySelector(".entry");
  if (isNew) focus?.scrollIntoView({ block: "center", inline: "center" });
  else viewport.scrollTo(scrollLeft, scrollTop);
}

byId("fold").addEventListener("click", () => send({ kind: "fold" }));
byId("smaller").addEventListener("click", () => zoomBy(1 / ZOOM_STEP));
byId("larger").addEventListener("click", () => zoomBy(ZOOM_STEP));
byId("fit").addEventListener("click", () => zoomBy(wholeZoom() / zoom));
viewport.addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoomBy(ZOOM_STEP ** (-event.deltaY / 100));
});
viewport.addEventListener("pointerdown", () => (dragged = 0));
viewport.addEventListener("pointermove", (event) => {
  if (event.buttons !== 1) return;
  dragged += Math.hypot(event.movementX, event.movementY);
  viewport.scrollBy(-event.movementX, -event.movementY);
});
viewport.addEventListener("click", (event) => dragged > DRAG_DISTANCE && event.stopPropagation(), { capture: true });
window.addEventListener("resize", applyZoom);
window.addEventListener("message", (event: MessageEvent<Drawing>) => {
  if (event.origin === window.origin) show(event.data);
});
send({ kind: "ready" });
