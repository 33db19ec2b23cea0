// Wording that the trees and the graph share.
import { groupBy } from "./collections.ts";
import type { Cycle, Order, Step } from "./protocol.ts";

const MAX_ASSUMED = 3;
const GAVE_UP = "The analysis spent its budget, so classes may be missing and values unknown.";

/** The server puts code in backticks, which plain labels would show. A literal keeps its own. */
export function plain(text: string): string {
  return /^["']/.test(text) ? text : text.replaceAll("`", "");
}

export function simpleName(binaryName: string): string {
  return binaryName.slice(binaryName.lastIndexOf(".") + 1);
}

/** A name for each step. It has the package only where another package has a class of that name. */
export function stepNames({ steps }: Order): string[] {
  const packageOf = (step: Step) => step.class.slice(0, step.class.lastIndexOf(".") + 1);
  const namesakes = groupBy(steps, (step) => step.label);
  return steps.map((step) => {
    const isAmbiguous = namesakes.get(step.label)?.some((other) => packageOf(other) !== packageOf(step));
    // The label of an anonymous class has a space, and is no name to put a package before.
    return isAmbiguous && !step.label.includes(" ") ? packageOf(step) + step.label : step.label;
  });
}

export function count(number: number, noun: string): string {
  if (number === 1) return `1 ${noun}`;
  return `${number} ${noun}${noun.endsWith("s") ? "es" : "s"}`;
}

/** What a reader must know before trusting the order. */
export function reservations({ gaveUp, gaps, assumes }: Order): string[] {
  const notes = gaveUp ? [GAVE_UP] : [];
  if (gaps.length > 0) notes.push(`More classes may start in ${count(gaps.length, "place")}.`);
  if (assumes.length > 0) {
    const rest = assumes.length > MAX_ASSUMED ? ` and ${assumes.length - MAX_ASSUMED} more` : "";
    notes.push(`Taken to be unset: ${assumes.slice(0, MAX_ASSUMED).join(", ")}${rest}.`);
  }
  return notes;
}

/** What sets a step apart from one that certainly runs and completes. */
export function caveats(step: Step): string[] {
  return [...(step.certain ? [] : ["maybe"]), ...(step.throws ? [`throws ${simpleName(step.throws)}`] : [])];
}

export function effectKinds(step: Step): string[] {
  return [...new Set(step.effects?.map(({ kind }) => kind))];
}

export function describeStep(step: Step): string {
  return [
    step.class,
    `${step.certain ? "Started" : "May be started"} by: ${plain(step.trigger)}`,
    `Loader: ${step.loader}`,
    ...(step.throws ? [`Throws: ${step.throws}`] : []),
    ...(step.effects?.length ? [`Effects: ${effectKinds(step).join(", ")}`] : []),
  ].join("\n");
}

export function describeCycle(order: Order, cycle: Cycle): string {
  return `Cycle: ${order.steps[cycle.to]?.class ?? "the class"} is still being initialized at ${plain(cycle.trigger)}`;
}
