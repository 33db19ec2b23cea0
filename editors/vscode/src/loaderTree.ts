import * as vscode from "vscode";
import { groupBy } from "./collections.ts";
import { atCursor } from "./places.ts";
import type { Loader } from "./protocol.ts";
import { errorText, type Server } from "./server.ts";
import { type Row, Tree } from "./tree.ts";

/** A longer path is folded into one row, so that it does not bury the loader's children. */
const LISTED_PATH = 5;

/** The loaders of the module that the open file belongs to. */
export function loaderTree(server: Server): vscode.Disposable {
  const tree = new Tree("clinit.loaders");
  let latest = 0;
  let shown = "";

  async function update(): Promise<void> {
    if (!tree.view.visible) return;
    const asked = ++latest;
    const answer = await server.request("clinit/loaders", { textDocument: atCursor()?.textDocument }).catch(errorText);
    if (asked !== latest || JSON.stringify(answer) === shown) return;
    shown = JSON.stringify(answer);
    if (typeof answer === "string") tree.show([], answer);
    else tree.show(rows(answer.loaders));
  }

  return vscode.Disposable.from(
    tree,
    tree.view.onDidChangeVisibility(update),
    vscode.window.onDidChangeActiveTextEditor(() => atCursor() && update()),
    server.onChange(update),
  );
}

function rows(loaders: Loader[]): Row[] {
  const names = new Set<string | null>(loaders.map(({ name }) => name));
  const childrenOf = groupBy(loaders, ({ parent }) => (names.has(parent) ? parent : null));

  // Names need not be unique, so `ancestors` keeps a loader from turning up inside itself.
  function below(parent: string | null, parentId: string, ancestors: Loader[]): Row[] {
    const children = (childrenOf.get(parent) ?? []).filter((loader) => !ancestors.includes(loader));
    return children.map((loader, n) => {
      const id = `${parentId}/${n}`;
      const inside = () => [...pathRows(id, loader.path), ...below(loader.name, id, [...ancestors, loader])];
      return {
        id,
        label: loader.name,
        tooltip: `${loader.name}\nParent: ${loader.parent ?? "none"}`,
        icon: "package",
        color: "symbolIcon.interfaceForeground",
        location: loader.location,
        context: "loader",
        children: loader.path.length > 0 || childrenOf.has(loader.name) ? inside : undefined,
        expanded: true,
      };
    });
  }

  return below(null, "", []);
}

function pathRows(loaderId: string, path: string[]): Row[] {
  const id = `${loaderId}/path`;
  const entries = path.map((entry, n): Row => {
    const isArchive = /\.(jar|war|zip)$/i.test(entry);
    // An archive is known by its name, which a long folder would push out of sight.
    const cut = isArchive ? Math.max(entry.lastIndexOf("/"), entry.lastIndexOf("\\")) + 1 : 0;
    return {
      id: `${id}/${n}`,
      label: entry.slice(cut) || ".",
      description: entry.slice(0, cut),
      tooltip: entry,
      icon: isArchive ? "file-zip" : "symbol-folder",
    };
  });
  if (entries.length <= LISTED_PATH) return entries;
  return [
    { id, label: "path", description: `${entries.length} entries`, icon: "list-ordered", children: () => entries },
  ];
}
