import * as vscode from "vscode";
import type { CurrentOrder } from "./currentOrder.ts";
import { type Drawing, type Graph, graphOf, type PageMessage } from "./graph.ts";
import { javaEditor, open } from "./places.ts";
import type { ClassQuery } from "./protocol.ts";
import { errorText, type Server } from "./server.ts";
import { simpleName } from "./words.ts";

const VIEW_TYPE = "clinit.graph";

/** The tab that draws the current order. */
export class GraphPanel implements vscode.Disposable {
  readonly #dist: vscode.Uri;
  readonly #current: CurrentOrder;
  readonly #subscriptions: vscode.Disposable[];
  #panel: vscode.WebviewPanel | undefined;
  #graph: Graph | undefined;
  /** The folded boxes that the user has opened. */
  readonly #opened = new Set<string>();

  constructor(context: vscode.ExtensionContext, server: Server, current: CurrentOrder) {
    this.#dist = vscode.Uri.joinPath(context.extensionUri, "dist");
    this.#current = current;
    this.#subscriptions = [
      current.onChange(() => this.#draw()),
      server.onChange(() => this.#panel?.visible && current.refresh()),
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: async (panel, query: ClassQuery | undefined) => {
          if (this.#panel || !query) return void panel.dispose();
          this.#adopt(panel);
          if (current.order) return;
          const isFound = await current.choose(query).catch((error: unknown) => server.output.warn(errorText(error)));
          if (!isFound) panel.dispose();
        },
      }),
    ];
  }

  reveal(): void {
    if (this.#panel) this.#panel.reveal();
    else this.#adopt(vscode.window.createWebviewPanel(VIEW_TYPE, "Initialization", vscode.ViewColumn.Beside));
  }

  #adopt(panel: vscode.WebviewPanel): void {
    panel.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [this.#dist] };
    panel.webview.onDidReceiveMessage((message: PageMessage) => this.#receive(message));
    panel.onDidDispose(() => (this.#panel = undefined));
    panel.webview.html = page(panel.webview, this.#dist);
    this.#panel = panel;
  }

  /** The tab stays, so that it is there after the window is reloaded. */
  dispose(): void {
    vscode.Disposable.from(...this.#subscriptions).dispose();
  }

  async #receive(message: PageMessage): Promise<void> {
    if (message.kind === "ready") {
      // The page is loaded anew each time that its tab comes to the front.
      await this.#draw();
      await this.#current.refresh();
      return;
    }
    if (message.kind === "fold") {
      this.#opened.clear();
      return this.#draw();
    }
    const { location, opens } = [...(this.#graph?.nodes ?? []), ...(this.#graph?.edges ?? [])][message.part] ?? {};
    if (opens !== undefined) {
      this.#opened.add(opens);
      return this.#draw();
    }
    const otherColumn =
      this.#panel?.viewColumn === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One;
    if (location) await open(location, javaEditor()?.viewColumn ?? otherColumn);
  }

  async #draw(): Promise<void> {
    const { order, problem, query } = this.#current;
    if (!this.#panel || !order) return;
    if (this.#graph?.entry !== order.entry) this.#opened.clear();
    this.#graph = graphOf(order, this.#opened);
    if (problem) this.#graph.notes.unshift(problem);
    this.#panel.title = `Initialization of ${simpleName(order.entry)}`;
    const drawing: Drawing = { graph: this.#graph, query, canFold: this.#opened.size > 0 };
    await this.#panel.webview.postMessage(drawing);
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
    <button id="fold" hidden>Fold again</button>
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
    <span>Numbers give the order in which initializers run.</span>
    <span>Click a class or an arrow to open its line, and a box marked + to unfold it.</span>
  </footer>
  <script src="${url("page.js")}"></script>
</body>
</html>`;
}
