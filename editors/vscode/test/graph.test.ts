import assert from "node:assert/strict";
import { test } from "node:test";
import { graphOf, MAX_CLASSES } from "../src/graph.ts";
import type { Order } from "../src/protocol.ts";

/** Step `n` is the class `p.Cn`, started by the step that `parents[n]` gives. */
function order(entry: number, parents: (number | null)[], cycles: [number, number][] = []): Order {
  const rest = { loader: "app", certain: true, trigger: "a use", throws: null, location: null, triggerLocation: null };
  return {
    entry: `p.C${entry}`,
    gaveUp: false,
    steps: parents.map((parent, n) => ({ class: `p.C${n}`, parent, ...rest })),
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
  assert.equal(ids.size, MAX_CLASSES);
  assert(ids.has(String(last)));
  assert(edges.every(({ from, to }) => ids.has(from) && ids.has(to)));
  assert.match(notes.join(), /200 of 5000 classes and 0 of 1 cycles/);
});
