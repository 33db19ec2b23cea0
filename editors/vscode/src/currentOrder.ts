import * as vscode from "vscode";
import type { ClassQuery, Order } from "./protocol.ts";
import { errorText, type Server } from "./server.ts";

/** The order that the tree and the graph show. It stays on the chosen class, and follows edits while it is seen. */
export class CurrentOrder implements vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onChange = this.#changed.event;
  order: Order | undefined;
  /** Why the order on show may be out of date. */
  problem: string | undefined;

  readonly #server: Server;
  #query: ClassQuery | undefined;
  #choices = 0;

  constructor(server: Server) {
    this.#server = server;
  }

  get query(): ClassQuery | undefined {
    return this.#query;
  }

  /** Returns false, and keeps what is shown, if the query names no class. */
  async choose(query: ClassQuery): Promise<boolean> {
    const choice = ++this.#choices;
    const order = await this.#server.request("clinit/order", query);
    if (order && choice === this.#choices) {
      // By name from now on: edits move positions.
      this.#query = { textDocument: query.textDocument, class: order.entry };
      this.#set(order, undefined);
    }
    return order !== null;
  }

  async refresh(): Promise<void> {
    const query = this.#query;
    if (!query) return;
    const { order, problem } = await this.#server.request("clinit/order", query).then(
      (order) => ({ order, problem: order ? undefined : "This class is no longer found." }),
      (error: unknown) => ({ order: null, problem: errorText(error) }),
    );
    if (query === this.#query) this.#set(order ?? this.order, problem);
  }

  dispose(): void {
    this.#changed.dispose();
  }

  #set(order: Order | undefined, problem: string | undefined): void {
    if (problem === this.problem && JSON.stringify(order) === JSON.stringify(this.order)) return;
    this.order = order;
    this.problem = problem;
    this.#changed.fire();
  }
}
