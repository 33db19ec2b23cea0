// The delegation walk for one class, as a list to pick from.
import * as vscode from "vscode";
import { atCursor, open } from "./places.ts";
import type { Location, Which } from "./protocol.ts";
import type { Server } from "./server.ts";

interface Item extends vscode.QuickPickItem {
  location?: Location | null;
}

/** Looks up the class at the cursor. Asks for a name if there is none, or if a loader is given. */
export async function which(server: Server, loader?: string): Promise<void> {
  const cursor = atCursor();
  let answer = cursor && loader === undefined ? await server.request("clinit/which", cursor) : null;
  if (!answer) {
    const name = await vscode.window.showInputBox({
      title: loader === undefined ? "Look up a class" : `Look up a class in ${loader}`,
      placeHolder: "A binary name, such as java.util.Map$Entry",
    });
    if (!name?.trim()) return;
    answer = await server.request("clinit/which", { textDocument: cursor?.textDocument, class: name.trim(), loader });
    if (!answer) throw new Error("The server cannot look that class up.");
  }
  const title = answer.loader ? `${answer.class} is defined by ${answer.loader}` : `No loader finds ${answer.class}`;
  const picked = await vscode.window.showQuickPick(items(answer), { title, matchOnDescription: true });
  if (picked?.location) await open(picked.location);
}

function items({ path, loader, location, asked, hidden }: Which): Item[] {
  const section = (label: string, rows: Item[]): Item[] =>
    rows.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...rows] : [];
  const row = (icon: string, text: string): Item => ({
    // `$(name)` in a label would be drawn as an icon.
    label: text.replaceAll("$(", "\\$("),
    iconPath: new vscode.ThemeIcon(icon),
  });
  return [
    ...section("loaded from", path === null ? [] : [{ ...row("file-code", path), location }]),
    ...section(
      "loaders asked, in order",
      asked.map((name) => row(name === loader ? "check" : "circle-small", name)),
    ),
    ...section(
      "hidden copies",
      hidden.map((file) => row("eye-closed", file)),
    ),
  ];
}
