// An order as boxes and arrows. The extension makes it and the page in webview/ draws it.
import { groupBy } from "./collections.ts";
import { type Box, MAX_BOXES, outlineOf, restKey } from "./outline.ts";
import type { ClassQuery, Location, Order } from "./protocol.ts";
import { caveats, count, describeCycle, describeStep, plain, reservations, stepNames } from "./words.ts";

/** Also the name of a style in webview/page.css. */
export type Mark = "entry" | "main" | "maybe" | "throws" | "cycle" | "back" | "folded";

export interface Part {
  label: string;
  tooltip: string;
  marks: Mark[];
  location: Location | null;
  /** The key of what a click unfolds. */
  opens?: string;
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

/** From the extension to the page, which keeps the query for when the window is reloaded. */
export interface Drawing {
  graph: Graph;
  query: ClassQuery | undefined;
  canFold: boolean;
}

/** From the page to the extension. `part` indexes the nodes followed by the edges. */
export type PageMessage = { kind: "ready" } | { kind: "fold" } | { kind: "open"; part: number };

const MAIN = "main";

const idOf = (box: Box | undefined) => (box ? String(box.first) : MAIN);

/** `opened` has the keys of the folded boxes that the user has opened. */
export function graphOf(order: Order, opened: ReadonlySet<string> = new Set()): Graph {
  const { shown, boxOf, leftOut } = outlineOf(order, opened);
  const ends = order.cycles.map((cycle) => ({ cycle, from: boxOf[cycle.from], to: boxOf[cycle.to] }));
  const inView = ends.filter(({ from, to }) => from && to && shown.has(from) && shown.has(to));
  // A library's own cycles are counted on its box.
  const folded = groupBy(inView, ({ from }) => (from?.summary === null ? undefined : from));
  const cycles = (folded.get(undefined) ?? []).slice(0, MAX_BOXES);
  const descents = new Set(cycles.flatMap(({ from, to }) => descent(from, to)));
  const inCycle = new Set([...descents, ...cycles.flatMap(({ from, to }) => [from, to])]);
  const entry = order.steps.findIndex((step) => step.class === order.entry && step.parent === null);
  const gaps = groupBy(order.gaps, ({ step }) => (step === null ? undefined : boxOf[step]));
  const gapWords = (box: Box | undefined) => (gaps.has(box) ? ["more may start"] : []);
  const names = stepNames(order);

  const nodes: GraphNode[] = [];
  const edges: GraphEdge[] = [];
  for (const box of [...shown].sort((a, b) => a.first - b.first)) {
    const step = order.steps[box.first];
    if (!step) continue;
    const isEntry = box.first === entry;
    const maybe = box.steps.every((index) => !order.steps[index]?.certain);
    if (box.summary === null) {
      const loader = step.loader === order.steps[entry]?.loader ? [] : [step.loader];
      nodes.push({
        id: idOf(box),
        number: box.first + 1,
        label: names[box.first] ?? step.class,
        detail: [...caveats(step), ...loader, ...gapWords(box)].join(" · "),
        tooltip: [describeStep(step), ...(gaps.get(box) ?? []).map(({ reason }) => plain(reason))].join("\n"),
        marks: marks({ entry: isEntry, maybe, throws: !!step.throws, cycle: inCycle.has(box) }),
        location: step.location,
      });
    } else {
      const inside = folded.get(box)?.length ?? 0;
      const size = count(box.steps.length, "class");
      nodes.push({
        id: idOf(box),
        label: step.library ?? "no initializer",
        detail: [size, ...(inside > 0 ? [count(inside, "cycle")] : []), ...gapWords(box)].join(" · "),
        tooltip: `${box.summary}\nClick to open`,
        marks: marks({ folded: true, maybe, cycle: inside > 0 }),
        location: null,
        opens: box.key,
      });
    }
    if (isEntry) continue;
    edges.push({
      from: idOf(box.parent),
      to: idOf(box),
      label: box.summary === null ? plain(step.trigger) : "",
      tooltip: describeStep(step),
      marks: marks({ maybe, cycle: descents.has(box) }),
      location: step.triggerLocation,
    });
  }

  for (const [box, steps] of leftOut) {
    const id = `below ${idOf(box)}`;
    const rest = { tooltip: "Click to open", location: null, opens: restKey(box) };
    nodes.push({ id, label: count(steps.length, "more class"), detail: "", marks: ["folded"], ...rest });
    edges.push({ from: idOf(box), to: id, label: "", marks: [], ...rest });
  }

  if (edges.some(({ from }) => from === MAIN)) {
    const tooltip = `The main method of ${order.entry} runs once the class is initialized`;
    const location = order.steps[entry]?.location ?? null;
    nodes.push({ id: MAIN, label: "main()", detail: gapWords(undefined).join(), tooltip, marks: ["main"], location });
    if (entry >= 0) edges.push({ from: String(entry), to: MAIN, label: "then", tooltip, marks: [], location: null });
  }

  for (const { cycle, from, to } of cycles) {
    edges.push({
      from: idOf(from),
      to: idOf(to),
      label: plain(cycle.trigger),
      tooltip: describeCycle(order, cycle),
      marks: ["cycle", "back"],
      location: cycle.location,
    });
  }

  const notes = reservations(order);
  const undrawn = order.cycles.length - inView.length + (folded.get(undefined)?.length ?? 0) - cycles.length;
  if (undrawn > 0) notes.push(`There is no room for ${count(undrawn, "cycle")}.`);
  if (undrawn > 0 || shown.size >= MAX_BOXES) notes.push("The Initialization Order view lists everything.");
  return { entry: order.entry, nodes, edges, notes };
}

function marks(which: Partial<Record<Mark, boolean>>): Mark[] {
  return (Object.keys(which) as Mark[]).filter((mark) => which[mark]);
}

/** The boxes from just below a cycle's target down to its source. Empty if the target is not above it. */
function descent(from: Box | undefined, to: Box | undefined): Box[] {
  const path: Box[] = [];
  for (let at = from; at; at = at.parent) {
    if (at === to) return path;
    path.push(at);
  }
  return [];
}
