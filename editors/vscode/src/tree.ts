import * as vscode from "vscode";
import { openCommand } from "./places.ts";
import type { Location } from "./protocol.ts";

/** A row of either tree. Its children are made when it is opened. */
export interface Row {
  /** Unique in the tree and stable across refreshes, so that the row stays open or closed. */
  id: string;
  label: string;
  description?: string;
  tooltip?: string;
  icon: string;
  color?: string;
  location?: Location | null;
  /** What the `viewItem` clauses in package.json test. */
  context?: "triggered" | "loader";
  triggerLocation?: Location | null;
  /** What a click does, if not to open the location. */
  command?: vscode.Command;
  children?: () => Row[];
  expanded?: boolean;
}

export class Tree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly view: vscode.TreeView<Row>;
  #roots: Row[] = [];

  constructor(id: string) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this, showCollapseAll: true });
  }

  show(roots: Row[], message?: string): void {
    this.#roots = roots;
    // In this order: VS Code delays the second change, and a late refresh of a view that is opening loses rows.
    this.#changed.fire(undefined);
    this.view.message = message;
  }

  getChildren(row?: Row): Row[] {
    return row ? (row.children?.() ?? []) : this.#roots;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    const openState = row.expanded ? Expanded : Collapsed;
    return Object.assign(new vscode.TreeItem(row.label, row.children ? openState : None), {
      id: row.id,
      description: row.description,
      tooltip: row.tooltip,
      iconPath: new vscode.ThemeIcon(row.icon, row.color ? new vscode.ThemeColor(row.color) : undefined),
      command: row.command ?? openCommand(row.location ?? null),
      contextValue: row.context,
    } satisfies Partial<vscode.TreeItem>);
  }

  dispose(): void {
    this.view.dispose();
    this.#changed.dispose();
  }
}
