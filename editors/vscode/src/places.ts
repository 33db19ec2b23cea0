// Between the editor's cursor and the server's places.
import * as vscode from "vscode";
import type { ClassQuery, Location } from "./protocol.ts";
import { JAVA_FILES } from "./server.ts";

/** The active Java editor, or a visible one while the focus is on the graph or a rule's page. */
export function javaEditor(): vscode.TextEditor | undefined {
  return [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
    (editor) => editor && vscode.languages.match(JAVA_FILES, editor.document),
  );
}

export function atCursor(): ClassQuery | undefined {
  const editor = javaEditor();
  if (!editor) return undefined;
  const { line, character } = editor.selection.active;
  return { textDocument: { uri: editor.document.uri.toString() }, position: { line, character } };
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
