// Wording that the trees and the graph share.
import type { Cycle, Order, Step } from "./protocol.ts";

export const GAVE_UP = "The analysis spent its budget, so classes may be missing and values unknown.";

/** The server puts code in backticks, which plain labels would show. A literal keeps its own. */
export function plain(text: string): string {
  return /^["']/.test(text) ? text : text.replaceAll("`", "");
}

export function simpleName(binaryName: string): string {
  return binaryName.slice(binaryName.lastIndexOf(".") + 1);
}

/** What sets a step apart from one that certainly runs and completes. */
export function caveats(step: Step): string[] {
  return [...(step.certain ? [] : ["maybe"]), ...(step.throws ? [`throws ${simpleName(step.throws)}`] : [])];
}

export function describeStep(step: Step): string {
  return [
    step.class,
    `${step.certain ? "Started" : "May be started"} by: ${plain(step.trigger)}`,
    `Loader: ${step.loader}`,
    ...(step.throws ? [`Throws: ${step.throws}`] : []),
  ].join("\n");
}

export function describeCycle(order: Order, cycle: Cycle): string {
  return `Cycle: ${order.steps[cycle.to]?.class ?? "the class"} is still being initialized at ${plain(cycle.trigger)}`;
}
