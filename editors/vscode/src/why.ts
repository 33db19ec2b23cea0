// The causes of a failure that the user has selected or copied, as a tree of their steps and fixes.
import * as vscode from "vscode";
import { atCursor } from "./places.ts";
import type { Cause, Location, Why } from "./protocol.ts";
import type { Server } from "./server.ts";
import { type Row, Tree } from "./tree.ts";

/** The server takes messages of up to 64 MB, and JSON's escapes make a text longer. */
const MAX_LENGTH = 16_000_000;

export function causesView(server: Server): vscode.Disposable {
  const tree = new Tree("clinit.causes");
  let asked = 0;

  async function ask(text: string): Promise<Why> {
    const answer = await server.request("clinit/why", { text, textDocument: atCursor()?.textDocument });
    if (!answer) throw new Error("Open the project's folder first.");
    return answer;
  }

  async function explain(text: string): Promise<void> {
    if (!text.trim()) throw new Error("Select or copy a stack trace, a log or a thread dump first.");
    if (text.length > MAX_LENGTH) throw new Error("That is too long for the editor. Run `clinit why` on the file.");
    const id = ++asked;
    await vscode.commands.executeCommand("setContext", "clinit.hasCauses", true);
    await vscode.commands.executeCommand("clinit.causes.focus");
    const answer = await vscode.window.withProgress({ location: { viewId: "clinit.causes" } }, () => ask(text));
    if (id !== asked) return;
    const causes = answer.findings.map((cause, index) => causeRow(`${id}/${index}`, cause, text));
    const unexplained = answer.unexplained.map(({ line, reason }, index) => ({
      ...textRow(`${id}/unexplained/${index}`, reason, "question"),
      description: `line ${line} of the text`,
    }));
    const rows = [...causes, ...unexplained];
    tree.show(rows, rows.length > 0 ? undefined : "The text holds no stack trace, error or thread dump.");
  }

  /** The files may have changed since the fix was shown, so its edits are worked out again. */
  async function applyFix(text: string, title: string): Promise<void> {
    const fix = (await ask(text)).findings.flatMap((cause) => cause.fixes).find((each) => each.title === title);
    if (!fix) throw new Error("That fix no longer applies.");
    await server.applyEdit(fix.edit);
  }

  return vscode.Disposable.from(
    tree,
    vscode.commands.registerCommand("clinit.why", async () => explain(selection() ?? (await clipboard()))),
    vscode.commands.registerCommand("clinit.whyInTerminal", async () => explain(await terminalSelection())),
    vscode.commands.registerCommand("clinit.applyCauseFix", applyFix),
  );
}

function selection(): string | undefined {
  const editor = vscode.window.activeTextEditor;
  return editor && !editor.selection.isEmpty ? editor.document.getText(editor.selection) : undefined;
}

function clipboard(): Thenable<string> {
  return vscode.env.clipboard.readText();
}

/** An extension can only get at a terminal's selection by copying it. */
async function terminalSelection(): Promise<string> {
  const before = await clipboard();
  await vscode.env.clipboard.writeText("");
  await vscode.commands.executeCommand("workbench.action.terminal.copySelection");
  const selected = await clipboard();
  await vscode.env.clipboard.writeText(before);
  return selected;
}

/** Labels and string tooltips are plain text, so nothing from a log becomes a link or a command. */
function textRow(id: string, text: string, icon: string, location?: Location | null): Row {
  const label = text.replaceAll("`", "");
  const file = location && vscode.Uri.parse(location.uri).path.split("/").pop();
  const description = location ? `${file ?? ""}:${location.range.start.line + 1}` : undefined;
  return { id, label, tooltip: label, description, icon, location };
}

function causeRow(id: string, cause: Cause, text: string): Row {
  const steps = cause.related.map((step, index) =>
    textRow(`${id}/${index}`, `${index + 1}. ${step.message}`, "debug-stackframe-dot", step.location),
  );
  const fixes = cause.fixes.map(({ title }, index) => ({
    ...textRow(`${id}/fix/${index}`, title, "lightbulb"),
    command: { title, command: "clinit.applyCauseFix", arguments: [text, title] },
  }));
  const children = [...steps, ...fixes];
  return {
    ...textRow(id, cause.message, cause.severity === "error" ? "error" : "warning", cause.location),
    description: cause.rule,
    children: children.length > 0 ? () => children : undefined,
    expanded: true,
  };
}
