import * as vscode from "vscode";
import type { CurrentOrder } from "./currentOrder.ts";
import { type Graph, graphOf, type PageMessage } from "./graph.ts";
import { javaEditor, open } from "./places.ts";
import type { Server } from "./server.ts";
import { simpleName } from "./words.ts";

/** The tab that draws the current order. */
export class GraphPanel implements vscode.Disposable {
  readonly #dist: vscode.Uri;
  readonly #current: CurrentOrder;
  readonly #subscriptions: vscode.Disposable[];
  #panel: vscode.WebviewPanel | undefined;
  #graph: Graph | undefined;

  constructor(context: vscode.ExtensionContext, server: Server, current: CurrentOrder) {
    this.#dist = vscode.Uri.joinPath(context.extensionUri, "dist");
    this.#current = current;
    this.#subscriptions = [
      current.onChange(() => this.#draw()),
      server.onChange(() => this.#panel?.visible && current.refresh()),
    ];
  }

  reveal(): void {
    if (this.#panel) {
      this.#panel.reveal();
      return;
    }
    const options = { enableScripts: true, enableForms: false, localResourceRoots: [this.#dist] };
    const panel = vscode.window.createWebviewPanel("clinit.graph", "Initialization", vscode.ViewColumn.Beside, options);
    panel.webview.onDidReceiveMessage((message: PageMessage) => this.#receive(message));
    panel.onDidDispose(() => (this.#panel = undefined));
    panel.webview.html = page(panel.webview, this.#dist);
    this.#panel = panel;
  }

  dispose(): void {
    this.#panel?.dispose();
    vscode.Disposable.from(...this.#subscriptions).dispose();
  }

  async #receive(message: PageMessage): Promise<void> {
    if (message.kind === "ready") {
      // The page is loaded anew each time that its tab comes to the front.
      await this.#draw();
      await this.#current.refresh();
      return;
    }
    const location = [...(this.#graph?.nodes ?? []), ...(this.#graph?.edges ?? [])][message.part]?.location;
    const otherColumn =
      this.#panel?.viewColumn === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One;
    if (location) await open(location, javaEditor()?.viewColumn ?? otherColumn);
  }

  async #draw(): Promise<void> {
    const { order, problem } = this.#current;
    if (!this.#panel || !order) return;
    this.#graph = graphOf(order);
    if (problem) this.#graph.notes.unshift(problem);
    this.#panel.title = `Initialization of ${simpleName(order.entry)}`;
    await this.#panel.webview.postMessage(this.#graph);
  }
}

/** No text from the workspace goes in here: it arrives by message and is set as text nodes. */
function page(webview: vscode.Webview, dist: vscode.Uri): string {
  const url = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, file)).toString();
  const policy = `default-src 'none'; base-uri 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="${policy}">
  <link rel="stylesheet" href="${url("page.css")}">
  <title>Initialization graph</title>
</head>
<body>
  <header>
    <h1 id="entry"></h1>
    <button id="smaller" aria-label="Zoom out">−</button>
    <button id="larger" aria-label="Zoom in">+</button>
    <button id="fit">Fit</button>
  </header>
  <p id="notes" role="status"></p>
  <main id="viewport"></main>
  <footer>
    <span><i></i>starts</span>
    <span><i class="maybe"></i>may start</span>
    <span><i class="cycle"></i>cycle</span>
    <span>Numbers give the order in which initializers run. Click a class or an arrow to open its line.</span>
  </footer>
  <script src="${url("page.js")}"></script>
</body>
</html>`;
}
