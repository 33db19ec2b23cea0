// A rule's page, from the server, in the Markdown preview.
import * as vscode from "vscode";
import type { Server } from "./server.ts";
import { plain } from "./words.ts";

const SCHEME = "clinit-rule";

export function rulePages(server: Server): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => server.request("clinit/ruleDoc", { rule: uri.path.slice(1, -".md".length) }),
  });
}

/** Explains the finding on the cursor's line. Offers all rules if there is none. */
export async function explain(server: Server): Promise<void> {
  const rule = await chooseRule(server, rulesAtCursor());
  if (!rule) return;
  const page = vscode.Uri.from({ scheme: SCHEME, path: `/${rule}.md` });
  await vscode.commands.executeCommand("markdown.showPreviewToSide", page);
}

async function chooseRule(server: Server, here: string[]): Promise<string | undefined> {
  if (here.length === 1) return here[0];
  const all = await server.request("clinit/rules", {});
  const rules = here.length === 0 ? all : all.filter(({ name }) => here.includes(name));
  const items = rules.map(({ name, summary }) => ({ label: name, detail: plain(summary) }));
  return (await vscode.window.showQuickPick(items, { placeHolder: "The rule to explain", matchOnDetail: true }))?.label;
}

function rulesAtCursor(): string[] {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return [];
  const line = editor.document.lineAt(editor.selection.active).range;
  const rules = vscode.languages
    .getDiagnostics(editor.document.uri)
    .filter(({ source, code, range }) => source === "clinit" && code !== undefined && range.intersection(line))
    .map(({ code }) => String(typeof code === "object" ? code.value : code));
  return [...new Set(rules)];
}
