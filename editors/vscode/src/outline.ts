// Which parts of an order a graph shows. The rest stays behind boxes that open.
import { groupBy } from "./collections.ts";
import type { Order } from "./protocol.ts";

/** This many boxes can be read without scrolling. Only cycles, failures and what the user opens go beyond it. */
export const OPENING_BOXES = 14;
/** More than this is slow to lay out. The tree has no limit. */
export const MAX_BOXES = 200;

/** One class, or a folded row of the order. */
export interface Box {
  steps: number[];
  first: number;
  summary: string | null;
  parent: Box | undefined;
  /** Stays the same across edits, so that what was opened stays open. */
  key: string;
}

export interface Outline {
  shown: Set<Box>;
  /** By step. */
  boxOf: Box[];
  /** The steps that are left out, by the shown box above them. Those of `main` have none. */
  leftOut: Map<Box | undefined, number[]>;
}

/** What opens the boxes that are left out below this one. */
export function restKey(box: Box | undefined): string {
  return `below ${box?.key ?? "main"}`;
}

export function outlineOf(order: Order, opened: ReadonlySet<string>): Outline {
  const { boxes, boxOf, unfolded } = boxesOf(order, opened);
  const children = groupBy(boxes, (box) => box.parent);
  const byDepth = [...(children.get(undefined) ?? [])];
  for (const box of byDepth) byDepth.push(...(children.get(box) ?? []));

  const shown = new Set<Box>();
  /** Shows a box with the way to it, if all of that fits. */
  function show(box: Box | undefined, limit: number): void {
    const way: Box[] = [];
    for (let at = box; at && !shown.has(at); at = at.parent) {
      if (shown.size + way.push(at) > limit) return;
    }
    for (const each of way) shown.add(each);
  }
  const stepsOf = (box: Box) => box.steps.flatMap((index) => order.steps[index] ?? []);

  for (const box of children.get(undefined) ?? []) {
    if (stepsOf(box).some((step) => step.class === order.entry)) show(box, MAX_BOXES);
  }
  for (const { from, to } of order.cycles) {
    for (const end of [to, from]) show(boxOf[end], MAX_BOXES / 2);
  }
  for (const box of byDepth) if (stepsOf(box).some((step) => step.throws)) show(box, MAX_BOXES / 2);
  // Before what was opened, so that opening a box takes no other away.
  for (const box of byDepth) if (stepsOf(box).some((step) => step.certain)) show(box, OPENING_BOXES);
  for (const box of byDepth) show(box, OPENING_BOXES);
  for (const box of byDepth) if (unfolded.has(box) || opened.has(restKey(box.parent))) show(box, MAX_BOXES);

  const shownAbove = new Map<Box | undefined, Box | undefined>();
  for (const box of byDepth) shownAbove.set(box, shown.has(box) ? box : shownAbove.get(box.parent));
  const hidden = [...order.steps.keys()].filter((step) => shownAbove.get(boxOf[step]) !== boxOf[step]);
  return { shown, boxOf, leftOut: groupBy(hidden, (step) => shownAbove.get(boxOf[step])) };
}

function boxesOf(order: Order, opened: ReadonlySet<string>) {
  const boxOf: Box[] = [];
  const parentSteps = new Map<Box, number | null | undefined>();
  const unfolded = new Set<Box>();
  const keyOf = (step: number) => `${order.steps[step]?.class ?? ""} in ${order.steps[step]?.loader ?? ""}`;
  for (const { steps, summary, parent } of order.rows) {
    const first = steps[0] ?? 0;
    const key = `row of ${keyOf(first)}`;
    if (summary !== null && !opened.has(key)) {
      const box = { steps, first, summary, parent: undefined, key };
      parentSteps.set(box, parent === null ? null : order.rows[parent]?.steps[0]);
      for (const step of steps) boxOf[step] = box;
      continue;
    }
    for (const step of steps) {
      const box = { steps: [step], first: step, summary: null, parent: undefined, key: keyOf(step) };
      parentSteps.set(box, order.steps[step]?.parent);
      boxOf[step] = box;
      if (summary !== null) unfolded.add(box);
    }
  }
  for (const [box, step] of parentSteps) box.parent = typeof step === "number" ? boxOf[step] : undefined;
  return { boxes: [...new Set(boxOf)], boxOf, unfolded };
}
