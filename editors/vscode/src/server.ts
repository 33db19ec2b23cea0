import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  LanguageClient,
  RevealOutputChannelOn,
  State,
  type StaticFeature,
} from "vscode-languageclient/node";
import type { Requests, ResolvedProject, Status, WorkspaceEdit } from "./protocol.ts";
import { serverPath, serverSettings } from "./settings.ts";

export const JAVA_FILES = { language: "java", scheme: "file" };
/** They show the faults of the class path and have their fixes. An unsaved POM counts. */
const BUILD_FILES = { pattern: "**/{pom.xml,*.gradle,*.gradle.kts,*.versions.toml}", scheme: "file" };

/** How long typing must pause before the views ask again. */
const QUIET_MS = 300;

/** Tells the server that a hover may link to the command `clinit.showOrder`. */
const ORDER_LINKS: StaticFeature = {
  fillClientCapabilities: (capabilities) => (capabilities.experimental = { orderLinks: true }),
  getState: () => ({ kind: "static" }),
  initialize: () => undefined,
  clear: () => undefined,
};

export function errorText(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The language server's process, which outlives any one start of it. */
export class Server implements vscode.Disposable {
  readonly output = vscode.window.createOutputChannel("clinit", { log: true });

  readonly #status = new vscode.EventEmitter<Status>();
  readonly onStatus = this.#status.event;

  readonly #changed = new vscode.EventEmitter<void>();
  /** Fires when earlier answers may be out of date. */
  readonly onChange = this.#changed.event;

  readonly #context: vscode.ExtensionContext;
  readonly #subscriptions: vscode.Disposable[];
  /** Starts and stops queue up here, so that two never overlap. */
  #client = Promise.resolve<LanguageClient | undefined>(undefined);
  #quiet: NodeJS.Timeout | undefined;
  #resolvedProjects: ResolvedProject[] = [];
  #awaitsJavaServer = false;

  constructor(context: vscode.ExtensionContext) {
    this.#context = context;
    const files = vscode.workspace.createFileSystemWatcher("**/*.java");
    this.#subscriptions = [
      files,
      ...[files.onDidCreate, files.onDidChange, files.onDidDelete].map((event) => event(() => this.#noteChange())),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (vscode.languages.match(JAVA_FILES, document)) this.#noteChange();
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("clinit.path")) void this.restart();
        else if (change.affectsConfiguration("clinit")) void this.#sendSettings();
      }),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.#sendSettings()),
      vscode.extensions.onDidChange(() => this.#sendSettings()),
    ];
  }

  async request<M extends keyof Requests>(method: M, params: Requests[M]["params"]): Promise<Requests[M]["result"]> {
    const client = await this.#client;
    if (!client?.isRunning()) throw new Error("The clinit server is not running.");
    return client.sendRequest(method, params);
  }

  async applyEdit(edit: WorkspaceEdit): Promise<void> {
    const client = await this.#client;
    if (client) await vscode.workspace.applyEdit(await client.protocol2CodeConverter.asWorkspaceEdit(edit));
  }

  async restart(): Promise<void> {
    this.#client = this.stop().then(() => this.#start());
    await this.#client;
  }

  /** Until `setResolvedProjects`, the server does not ask the user to let it run the build. */
  async awaitJavaServer(): Promise<void> {
    this.#awaitsJavaServer = true;
    await this.#sendSettings();
  }

  async setResolvedProjects(projects: ResolvedProject[]): Promise<void> {
    this.#awaitsJavaServer = false;
    this.#resolvedProjects = projects;
    await this.#sendSettings();
  }

  async stop(): Promise<void> {
    this.#client = this.#client.then(async (client) => {
      await client?.dispose().catch((error: unknown) => this.output.warn(errorText(error)));
      return undefined;
    });
    await this.#client;
  }

  dispose(): void {
    clearTimeout(this.#quiet);
    vscode.Disposable.from(...this.#subscriptions, this.#status, this.#changed).dispose();
    void this.stop().then(() => this.output.dispose());
  }

  async #start(): Promise<LanguageClient | undefined> {
    const command = serverPath(this.#context);
    const client = new LanguageClient(
      "clinit",
      "clinit",
      // Not in the workspace: Windows would look for the command there first.
      { command, args: ["lsp"], options: { cwd: this.#context.extensionPath } },
      {
        documentSelector: [JAVA_FILES, BUILD_FILES],
        outputChannel: this.output,
        markdown: { isTrusted: { enabledCommands: ["clinit.showOrder"] } },
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationOptions: () => ({ clinit: this.#settings() }),
        // The stored settings say nothing of trust, so the server never gets them raw.
        middleware: { workspace: { configuration: ({ items }) => items.map(() => this.#settings()) } },
      },
    );
    client.registerFeature(ORDER_LINKS);
    client.onNotification("clinit/status", (status: Status) => {
      this.#status.fire(status);
      if (status.state !== "indexing") this.#noteChange();
    });
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Starting) this.#status.fire({ state: "indexing", message: "Starting the server" });
      if (newState === State.Stopped) this.#status.fire({ state: "error", message: "The server has stopped." });
    });
    try {
      await client.start();
      return client;
    } catch (error) {
      const message = `Cannot start ${command}; check the setting clinit.path. ${errorText(error)}`;
      this.#status.fire({ state: "error", message });
      return undefined;
    }
  }

  #settings() {
    return { ...serverSettings(), resolvedProjects: this.#resolvedProjects, awaitsJavaServer: this.#awaitsJavaServer };
  }

  async #sendSettings(): Promise<void> {
    const client = await this.#client;
    if (!client?.isRunning()) return;
    await client.sendNotification(DidChangeConfigurationNotification.type, { settings: { clinit: this.#settings() } });
    this.#noteChange();
  }

  #noteChange(): void {
    clearTimeout(this.#quiet);
    this.#quiet = setTimeout(() => this.#changed.fire(), QUIET_MS);
  }
}
