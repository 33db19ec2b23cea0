import * as vscode from "vscode";
import { CurrentOrder } from "./currentOrder.ts";
import { explain, rulePages } from "./explain.ts";
import { GraphPanel } from "./graphPanel.ts";
import { followJavaServer } from "./javaServer.ts";
import { loaderTree } from "./loaderTree.ts";
import { orderTree } from "./orderTree.ts";
import { askForClass, atCursor, open } from "./places.ts";
import { prove } from "./prove.ts";
import { Server } from "./server.ts";
import { statusItem } from "./statusItem.ts";
import type { Row } from "./tree.ts";
import { which } from "./which.ts";
import { causesView } from "./why.ts";

let running: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const server = new Server(context);
  const current = new CurrentOrder(server);
  const graph = new GraphPanel(context, server, current);
  running = server;

  /** A lens or a hover passes its file and class. Menus pass other things, and mean the cursor. */
  async function choose(uri?: unknown, name?: unknown): Promise<boolean> {
    const isNamed = typeof uri === "string" && typeof name === "string";
    let query = isNamed ? { textDocument: { uri }, class: name } : atCursor();
    if (query && (await current.choose(query))) return true;
    const typed = await askForClass("Show the initialization order of a class");
    if (typed === undefined) return false;
    query = { textDocument: query?.textDocument, class: typed };
    if (await current.choose(query)) return true;
    // An error's message is read as Markdown, so the name stays out of it.
    throw new Error("No class has that name, or several do. Give it with its package.");
  }

  const commands = {
    async showOrder(uri?: unknown, name?: unknown) {
      if (await choose(uri, name)) await vscode.commands.executeCommand("clinit.order.focus");
    },
    async showGraph() {
      if (await choose()) graph.reveal();
    },
    async drawOrder() {
      if (current.order ?? (await choose())) graph.reveal();
    },
    goToTrigger: (row: Row) => row.triggerLocation && open(row.triggerLocation),
    which: () => which(server),
    whichInLoader: (row: Row) => which(server, row.label),
    explain: () => explain(server),
    prove: (uri?: string) => prove(context, uri),
    showOutput: () => server.output.show(true),
    restart: () => server.restart(),
  };

  context.subscriptions.push(
    server,
    current,
    graph,
    statusItem(server),
    orderTree(server, current),
    loaderTree(server),
    rulePages(server),
    causesView(server),
    followJavaServer(server),
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`clinit.${name}`, run)),
  );
  await Promise.all([vscode.commands.executeCommand("setContext", "clinit.active", true), server.restart()]);
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
