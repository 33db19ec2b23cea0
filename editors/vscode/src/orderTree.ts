import * as vscode from "vscode";
import { groupBy } from "./collections.ts";
import type { CurrentOrder } from "./currentOrder.ts";
import { atCursor } from "./places.ts";
import type { Cycle, Gap, Order, OrderRow, Static } from "./protocol.ts";
import { errorText, type Server } from "./server.ts";
import { type Row, Tree } from "./tree.ts";
import { caveats, describeCycle, describeStep, effectKinds, plain, reservations, simpleName, stepNames } from "./words.ts";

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
      tree.show(order ? rows(order) : [], problem ?? (order && reservations(order).join(" ")));
    }),
    tree.view.onDidChangeVisibility(update),
    server.onChange(update),
  );
}

/** Each class under the one that starts it, numbered by when its own initializer runs. */
function rows(order: Order): Row[] {
  const started = groupBy(order.rows.entries(), ([, row]) => row.parent);
  const cycles = groupBy(order.cycles, (cycle) => cycle.from);
  const gaps = groupBy(order.gaps, (gap) => gap.step);
  const statics = groupBy(order.statics, (field) => field.class);
  const copies = groupBy(order.steps, (step) => step.class);
  const names = stepNames(order);
  const aboveCycles = rowsAboveCycles(order);

  function orderRow([at, { steps, summary }]: [number, OrderRow], depth: number): Row[] {
    const first = steps[0] ?? 0;
    const below = () => (started.get(at) ?? []).flatMap((child) => orderRow(child, depth + 1));
    if (summary === null) {
      const leadsOn = started.has(at) || gaps.has(first);
      const isOpen = aboveCycles.has(at) || (leadsOn && depth < OPEN_DEPTH);
      return stepRow(first, started.has(at) ? below : undefined, isOpen);
    }
    const children = () => [...steps.flatMap((step) => stepRow(step, undefined, cycles.has(step))), ...below()];
    return [{ id: `${order.entry}/row/${first}`, label: `${first + 1}. ${summary}`, icon: "library", children }];
  }

  function stepRow(index: number, below: (() => Row[]) | undefined, isOpen: boolean): Row[] {
    const step = order.steps[index];
    if (!step) return [];
    const id = `${order.entry}/${index}/${step.class}`;
    // Statics come by class name, so they cannot be told apart when two loaders define it.
    const definedTwice = copies.get(step.class)?.length !== 1;
    const fields = definedTwice ? undefined : statics.get(step.class);
    const loader = definedTwice ? [step.loader] : [];
    const children = () => [
      ...(fields ? [staticsRow(`${id}/statics`, fields)] : []),
      ...(below?.() ?? []),
      ...(cycles.get(index) ?? []).map((cycle, n) => cycleRow(`${id}/cycle/${n}`, order, cycle, names[cycle.to])),
      ...gapRows(id, gaps.get(index)),
    ];
    const row: Row = {
      id,
      label: `${index + 1}. ${names[index] ?? step.class}`,
      description: [...caveats(step), ...loader, plain(step.trigger), ...effectKinds(step)].join(" · "),
      tooltip: describeStep(step),
      ...(step.throws
        ? { icon: "error", color: "problemsErrorIcon.foreground" }
        : { icon: "symbol-class", color: step.certain ? "symbolIcon.interfaceForeground" : "disabledForeground" }),
      location: step.location ?? step.triggerLocation,
      context: step.triggerLocation ? "triggered" : undefined,
      triggerLocation: step.triggerLocation,
      children: (below ?? fields ?? cycles.get(index) ?? gaps.get(index)) ? children : undefined,
      expanded: step.class === order.entry || isOpen,
    };
    return [row];
  }

  const roots = (started.get(null) ?? []).flatMap((root) => orderRow(root, 0));
  return [...roots, ...gapRows(order.entry, gaps.get(null)), ...assumedRows(order)];
}

/** The rows that must be open for every cycle outside a folded row to be seen. */
function rowsAboveCycles({ rows, cycles }: Order): Set<number> {
  const sources = new Set(cycles.map(({ from }) => from));
  const above = new Set<number>();
  for (const [index, { steps, summary }] of rows.entries()) {
    if (summary !== null || !steps.some((step) => sources.has(step))) continue;
    for (let at: number | null = index; at !== null && !above.has(at); at = rows[at]?.parent ?? null) above.add(at);
  }
  return above;
}

function gapRows(parentId: string, gaps: Gap[] = []): Row[] {
  return gaps.map(({ reason, location }, n) => ({
    id: `${parentId}/gap/${n}`,
    label: "more may start",
    description: plain(reason),
    tooltip: plain(reason),
    icon: "question",
    location,
  }));
}

function assumedRows({ entry, assumes }: Order): Row[] {
  if (assumes.length === 0) return [];
  const id = `${entry}/assumes`;
  const children = () => assumes.map((key, n) => ({ id: `${id}/${n}`, label: key, icon: "symbol-key" }));
  const tooltip = "The keys args, env and jvm-options of clinit.toml give them values";
  return [{ id, label: "taken to be unset", description: assumes.join(", "), tooltip, icon: "info", children }];
}

function cycleRow(id: string, order: Order, cycle: Cycle, target = ""): Row {
  return {
    id,
    label: `back to ${target}`,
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
