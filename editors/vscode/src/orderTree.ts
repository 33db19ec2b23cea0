import * as vscode from "vscode";
import { groupBy } from "./collections.ts";
import type { CurrentOrder } from "./currentOrder.ts";
import { atCursor } from "./places.ts";
import type { Cycle, Order, Static, Step } from "./protocol.ts";
import { errorText, type Server } from "./server.ts";
import { type Row, Tree } from "./tree.ts";
import { caveats, describeCycle, describeStep, GAVE_UP, plain, simpleName } from "./words.ts";

/** Deeper steps start closed, so that a long chain does not push its rows out of sight. */
const OPEN_DEPTH = 4;

export function orderTree(server: Server, current: CurrentOrder): vscode.Disposable {
  const tree = new Tree("clinit.order");

  async function update(): Promise<void> {
    if (!tree.view.visible) return;
    const query = atCursor();
    if (current.order) await current.refresh();
    else if (query) await current.choose(query).catch((error: unknown) => server.output.debug(errorText(error)));
  }

  return vscode.Disposable.from(
    tree,
    current.onChange(() => {
      const { order, problem } = current;
      tree.view.description = order && simpleName(order.entry);
      tree.show(order ? rows(order) : [], problem ?? (order?.gaveUp ? GAVE_UP : undefined));
    }),
    tree.view.onDidChangeVisibility(update),
    server.onChange(update),
  );
}

/** Each class under the one that starts it, numbered by when its own initializer runs. */
function rows(order: Order): Row[] {
  const started = groupBy(order.steps.entries(), ([, step]) => step.parent);
  const cycles = groupBy(order.cycles, (cycle) => cycle.from);
  const statics = groupBy(order.statics, (field) => field.class);
  const copies = groupBy(order.steps, (step) => step.class);

  function stepRow([index, step]: [number, Step], depth: number): Row {
    const id = `${order.entry}/${index}/${step.class}`;
    // Statics come by class name, so they cannot be told apart when two loaders define it.
    const definedTwice = copies.get(step.class)?.length !== 1;
    const fields = definedTwice ? undefined : statics.get(step.class);
    const leadsOn = started.has(index) || cycles.has(index);
    const children = () => [
      ...(fields ? [staticsRow(`${id}/statics`, fields)] : []),
      ...(started.get(index) ?? []).map((child) => stepRow(child, depth + 1)),
      ...(cycles.get(index) ?? []).map((cycle, n) => cycleRow(`${id}/cycle/${n}`, order, cycle)),
    ];
    return {
      id,
      label: `${index + 1}. ${simpleName(step.class)}`,
      description: [...caveats(step), ...(definedTwice ? [step.loader] : []), plain(step.trigger)].join(" · "),
      tooltip: describeStep(step),
      ...(step.throws
        ? { icon: "error", color: "problemsErrorIcon.foreground" }
        : { icon: "symbol-class", color: step.certain ? "symbolIcon.interfaceForeground" : "disabledForeground" }),
      location: step.location ?? step.triggerLocation,
      context: step.triggerLocation ? "triggered" : undefined,
      triggerLocation: step.triggerLocation,
      children: leadsOn || fields ? children : undefined,
      expanded: step.class === order.entry || (leadsOn && depth < OPEN_DEPTH),
    };
  }

  return (started.get(null) ?? []).map((root) => stepRow(root, 0));
}

function cycleRow(id: string, order: Order, cycle: Cycle): Row {
  return {
    id,
    label: `back to ${simpleName(order.steps[cycle.to]?.class ?? "")}`,
    description: plain(cycle.trigger),
    tooltip: describeCycle(order, cycle),
    icon: "sync",
    color: "problemsWarningIcon.foreground",
    location: cycle.location,
  };
}

function staticsRow(id: string, fields: Static[]): Row {
  return {
    id,
    label: "statics",
    description: fields.map(({ field }) => field).join(", "),
    tooltip: "The static fields' values at the end of the run",
    icon: "symbol-field",
    children: () =>
      fields.map(({ field, value }, n) => ({
        id: `${id}/${n}`,
        label: field,
        description: `= ${plain(value)}`,
        icon: "symbol-constant",
      })),
  };
}
