// An order as boxes and arrows. The extension makes it and the page in webview/ draws it.
import { groupBy } from "./collections.ts";
import type { Cycle, Location, Order } from "./protocol.ts";
import { caveats, describeCycle, describeStep, GAVE_UP, plain, simpleName } from "./words.ts";

/** More than this is slow to lay out and cannot be read. The tree has no limit. */
export const MAX_CLASSES = 200;
export const MAX_CYCLES = 200;

/** Also the name of a style in webview/page.css. */
export type Mark = "entry" | "main" | "maybe" | "throws" | "cycle" | "back";

export interface Part {
  label: string;
  tooltip: string;
  marks: Mark[];
  location: Location | null;
}

export interface GraphNode extends Part {
  id: string;
  /** The step's number. */
  number?: number;
  detail: string;
}

export interface GraphEdge extends Part {
  from: string;
  to: string;
}

export interface Graph {
  entry: string;
  nodes: GraphNode[];
  edges: GraphEdge[];
  notes: string[];
}

/** From the page to the extension. `part` indexes the nodes followed by the edges. */
export type PageMessage = { kind: "ready" } | { kind: "open"; part: number };

const MAIN = "main";

export function graphOf(order: Order): Graph {
  const shown = nearestSteps(order);
  const cycles = order.cycles.filter(({ from, to }) => shown.has(from) && shown.has(to)).slice(0, MAX_CYCLES);
  const descents = new Set(cycles.flatMap((cycle) => descent(order, cycle)));
  const inCycle = new Set([...descents, ...cycles.flatMap(({ from, to }) => [from, to])]);
  const entry = order.steps.findIndex((step) => step.class === order.entry && step.parent === null);
  const entryLoader = order.steps[entry]?.loader;

  const nodes: GraphNode[] = [];
  const edges: GraphEdge[] = [];
  for (const [index, step] of order.steps.entries()) {
    if (!shown.has(index)) continue;
    const tooltip = describeStep(step);
    nodes.push({
      id: String(index),
      number: index + 1,
      label: simpleName(step.class),
      detail: [...caveats(step), ...(step.loader === entryLoader ? [] : [step.loader])].join(" · "),
      tooltip,
      marks: marks({ entry: index === entry, maybe: !step.certain, throws: !!step.throws, cycle: inCycle.has(index) }),
      location: step.location,
    });
    if (index === entry) continue;
    edges.push({
      from: String(step.parent ?? MAIN),
      to: String(index),
      label: plain(step.trigger),
      tooltip,
      marks: marks({ maybe: !step.certain, cycle: descents.has(index) }),
      location: step.triggerLocation,
    });
  }

  if (edges.some(({ from }) => from === MAIN)) {
    const tooltip = `The main method of ${order.entry} runs once the class is initialized`;
    const location = order.steps[entry]?.location ?? null;
    nodes.push({ id: MAIN, label: "main()", detail: "", tooltip, marks: ["main"], location });
    if (shown.has(entry)) {
      edges.push({ from: String(entry), to: MAIN, label: "then", tooltip, marks: [], location: null });
    }
  }

  for (const cycle of cycles) {
    edges.push({
      from: String(cycle.from),
      to: String(cycle.to),
      label: plain(cycle.trigger),
      tooltip: describeCycle(order, cycle),
      marks: ["cycle", "back"],
      location: cycle.location,
    });
  }

  const notes = order.gaveUp ? [GAVE_UP] : [];
  if (shown.size < order.steps.length || cycles.length < order.cycles.length) {
    const counts = `${shown.size} of ${order.steps.length} classes and ${cycles.length} of ${order.cycles.length} cycles`;
    notes.push(`This shows ${counts}. The Initialization Order view has them all.`);
  }
  return { entry: order.entry, nodes, edges, notes };
}

function marks(which: Partial<Record<Mark, boolean>>): Mark[] {
  return (Object.keys(which) as Mark[]).filter((mark) => which[mark]);
}

/** Breadth first, so that every step that is kept has its parent too. */
function nearestSteps(order: Order): Set<number> {
  const started = groupBy(order.steps.keys(), (index) => order.steps[index]?.parent);
  const queue = [...(started.get(null) ?? [])];
  for (const index of queue) queue.push(...(started.get(index) ?? []));
  return new Set(queue.slice(0, MAX_CLASSES));
}

/** The steps from just below the cycle's target down to its source. Empty if the target is not above it. */
function descent(order: Order, { from, to }: Cycle): number[] {
  const path: number[] = [];
  for (let at: number | null = from; at !== null; at = order.steps[at]?.parent ?? null) {
    if (at === to) return path;
    path.push(at);
  }
  return [];
}
