// A rule's page, from the server, in the Markdown preview.
import * as vscode from "vscode";
import type { Server } from "./server.ts";

const SCHEME = "clinit-rule";

export function rulePages(server: Server): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => server.request("clinit/ruleDoc", { rule: uri.path.slice(1, -".md".length) }),
  });
}

/** Explains the finding on the cursor's line. Asks for a rule's name if there is none. */
export async function explain(server: Server): Promise<void> {
  const rule = await chooseRule(rulesAtCursor());
  if (!rule) return;
  if (!(await server.request("clinit/ruleDoc", { rule }))) throw new Error("There is no rule of that name.");
  const page = vscode.Uri.from({ scheme: SCHEME, path: `/${rule}.md` });
  await vscode.commands.executeCommand("markdown.showPreviewToSide", page);
}

async function chooseRule(rules: string[]): Promise<string | undefined> {
  if (rules.length > 1) return vscode.window.showQuickPick(rules, { placeHolder: "The rule to explain" });
  return rules[0] ?? vscode.window.showInputBox({ placeHolder: "A rule, such as init-deadlock" });
}

function rulesAtCursor(): string[] {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return [];
  const line = editor.document.lineAt(editor.selection.active).range;
  const rules = vscode.languages
    .getDiagnostics(editor.document.uri)
    .filter(({ source, range }) => source === "clinit" && range.intersection(line))
    .map(({ code }) => String(typeof code === "object" ? code.value : code));
  return [...new Set(rules)];
}
