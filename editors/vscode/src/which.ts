// The delegation walk for one class, as a list to pick from.
import * as vscode from "vscode";
import { askForClass, atCursor, open } from "./places.ts";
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
    const name = await askForClass(loader === undefined ? "Look up a class" : `Look up a class in ${loader}`);
    if (name === undefined) return;
    answer = await server.request("clinit/which", { textDocument: cursor?.textDocument, class: name, loader });
    if (!answer) throw new Error("The server cannot look that class up.");
  }
  const title = answer.loader ? `${answer.class} is defined by ${answer.loader}` : `No loader finds ${answer.class}`;
  const picked = await vscode.window.showQuickPick(items(answer), { title, matchOnDescription: true });
  if (picked?.location) await open(picked.location);
}

function items({ path, loader, location, asked, hidden, hiddenLocations }: Which): Item[] {
  const section = (label: string, rows: Item[]): Item[] =>
    rows.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...rows] : [];
  // `$(name)` would be drawn as an icon.
  const literal = (text: string) => text.replaceAll("$(", "\\$(");
  const row = (icon: string, text: string): Item => ({ label: literal(text), iconPath: new vscode.ThemeIcon(icon) });
  // A long path is cut at its end, so the jar's name or the file's goes first.
  const file = (icon: string, whole: string, location?: Location | null): Item => {
    const name = whole.replace(/!\/[^!]*$/, "").split(/[\\/]/).at(-1) ?? whole;
    return { ...row(icon, name), description: literal(whole), location };
  };
  return [
    ...section("loaded from", path === null ? [] : [file("file-code", path, location)]),
    ...section(
      "loaders asked, in order",
      asked.map((name) => row(name === loader ? "check" : "circle-small", name)),
    ),
    ...section(
      "hidden copies",
      hidden.map((copy, n) => file("eye-closed", copy, hiddenLocations[n])),
    ),
  ];
}
