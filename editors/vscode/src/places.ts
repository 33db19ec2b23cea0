// Between the editor's cursor and the server's places.
import * as vscode from "vscode";
import type { ClassQuery, Location } from "./protocol.ts";
import { JAVA_FILES } from "./server.ts";

/** The bytecode of a class without source, as the server shows it. */
const LISTINGS = { scheme: "file", pattern: "**/*.class.txt" };

/** The active editor of a class, or a visible one while the focus is on the graph or a rule's page. */
export function javaEditor(): vscode.TextEditor | undefined {
  return [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
    (editor) => editor && vscode.languages.match([JAVA_FILES, LISTINGS], editor.document),
  );
}

export function atCursor(): ClassQuery | undefined {
  const editor = javaEditor();
  if (!editor) return undefined;
  const { line, character } = editor.selection.active;
  return { textDocument: { uri: editor.document.uri.toString() }, position: { line, character } };
}

export async function askForClass(title: string): Promise<string | undefined> {
  const name = await vscode.window.showInputBox({ title, placeHolder: "A class, such as Cart or java.util.Map.Entry" });
  return name?.trim() ? name.trim() : undefined;
}

/** Whether this is a read-only file that the server has made of a class in a library. */
export function isLibraryPage(uri: vscode.Uri): boolean {
  return !vscode.workspace.getWorkspaceFolder(uri) && /\/clinit-\w+\/\d+\/[^/]+$/.test(uri.path);
}

function target({ uri, range: { start } }: Location, viewColumn?: vscode.ViewColumn) {
  const selection = new vscode.Range(start.line, start.character, start.line, start.character);
  return [vscode.Uri.parse(uri), { selection, viewColumn }] as const;
}

export function openCommand(location: Location | null): vscode.Command | undefined {
  return location ? { title: "Open", command: "vscode.open", arguments: [...target(location)] } : undefined;
}

export async function open(location: Location, column?: vscode.ViewColumn): Promise<void> {
  await vscode.window.showTextDocument(...target(location, column));
}
