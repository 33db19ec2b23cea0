import assert from "node:assert/strict";
import { test } from "node:test";
import { graphOf } from "../src/graph.ts";
import { OPENING_BOXES } from "../src/outline.ts";
import type { Order } from "../src/protocol.ts";

/** Step `n` is the class `p.Cn`, started by the step that `parents[n]` gives. */
function order(entry: number, parents: (number | null)[], cycles: [number, number][] = []): Order {
  const rest = { loader: "app", certain: true, trigger: "a use", throws: null, location: null, triggerLocation: null };
  return {
    entry: `p.C${entry}`,
    gaveUp: false,
    steps: parents.map((parent, n) => ({ class: `p.C${n}`, label: `C${n}`, library: null, parent, ...rest })),
    rows: parents.map((parent, n) => ({ steps: [n], summary: null, parent })),
    gaps: [],
    assumes: [],
    cycles: cycles.map(([from, to]) => ({ from, to, trigger: "a use", location: null })),
    statics: [],
  };
}

const arrows = (shown: Order) =>
  graphOf(shown).edges.map(({ from, to, marks }) => [`${from}>${to}`, ...marks].join(" "));

test("a supertype hangs under its subclass, which comes later in the order", () => {
  assert.deepEqual(arrows(order(1, [1, null])), ["1>0"]);
});

test("what main starts hangs under main", () => {
  assert.deepEqual(arrows(order(0, [null, null, 1])), ["main>1", "1>2", "0>main"]);
});

test("a cycle marks its own path only", () => {
  const ring = order(0, [null, 0, 1, 2, 2], [[3, 1]]);
  assert.deepEqual(arrows(ring), ["0>1", "1>2 cycle", "2>3 cycle", "2>4", "3>1 cycle back"]);
});

test("a long chain is cut from the far end, and says so", () => {
  const last = 4999;
  const parents = Array.from({ length: last + 1 }, (_, n) => (n === last ? null : n + 1));
  const { nodes, edges, notes } = graphOf(order(last, parents, [[0, last]]));
  const ids = new Set(nodes.map(({ id }) => id));
  assert.equal(ids.size, OPENING_BOXES + 1);
  assert.equal(nodes.at(-1)?.label, `${5000 - OPENING_BOXES} more classes`);
  assert(ids.has(String(last)));
  assert(edges.every(({ from, to }) => ids.has(from) && ids.has(to)));
  assert.match(notes.join(), /no room for 1 cycle/);
});

const labels = (shown: Order, opened: string[] = []) => graphOf(shown, new Set(opened)).nodes.map(({ label }) => label);

test("a wide order opens on its cycles and certain classes, and the rest opens on request", () => {
  const wide = order(0, [null, ...Array<number>(60).fill(0), 60], [[61, 0]]);
  for (const step of wide.steps.slice(1, 40)) step.certain = false;
  const shown = labels(wide);
  assert(shown.includes("C61") && shown.includes("C40") && !shown.includes("C1"), shown.join());
  assert(arrows(wide).includes("61>0 cycle back"));
  assert.equal(labels(wide, [graphOf(wide).nodes.at(-1)?.opens ?? ""]).length, 62);
});

test("a library is one box, which counts its cycles and opens", () => {
  const app = order(0, [null, 0, 1, 1], [[3, 1]]);
  for (const step of app.steps.slice(1)) step.library = "log.jar";
  app.rows = [...app.rows.slice(0, 1), { steps: [1, 2, 3], summary: "log.jar: 3 classes", parent: 0 }];
  const library = graphOf(app).nodes[1];
  assert.deepEqual([library?.label, library?.detail], ["log.jar", "3 classes · 1 cycle"]);
  assert.deepEqual(arrows(app), ["0>1"]);
  assert.deepEqual(labels(app, [library?.opens ?? ""]), ["C0", "C1", "C2", "C3"]);
});

test("namesakes get their packages, and gaps and assumptions are told", () => {
  const app = order(0, [null, 0, 0]);
  for (const [n, step] of app.steps.slice(1).entries()) Object.assign(step, { class: `p${n}.Config`, label: "Config" });
  Object.assign(app, { gaps: [{ reason: "a call", step: 0, location: null }], assumes: ["HOME"] });
  assert.deepEqual(labels(app), ["C0", "p0.Config", "p1.Config"]);
  assert.equal(graphOf(app).nodes[0]?.detail, "more may start");
  assert.deepEqual(graphOf(app).notes, ["More classes may start in 1 place.", "Taken to be unset: HOME."]);
});
