import * as vscode from "vscode";
import type { Status } from "./protocol.ts";
import type { Server } from "./server.ts";

const LOOKS = {
  indexing: { icon: "loading~spin", words: "Reading the workspace" },
  ready: { icon: "check", words: "Ready" },
  incomplete: { icon: "warning", words: "The check is incomplete" },
  error: { icon: "warning", words: "Something went wrong" },
};

export function statusItem(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "clinit";
  item.command = "clinit.showOutput";

  function show({ state, message, incomplete = [] }: Status): void {
    const look = incomplete.length > 0 ? "incomplete" : state;
    const { icon, words } = LOOKS[look];
    const tooltip = new vscode.MarkdownString().appendText(message?.length ? message : words);
    for (const gap of incomplete) tooltip.appendMarkdown("\n\n- ").appendText(gap.replaceAll("\n", " "));
    tooltip.appendMarkdown("\n\n---\n\n[Show output](command:clinit.showOutput) · [Restart](command:clinit.restart)");
    tooltip.isTrusted = { enabledCommands: ["clinit.showOutput", "clinit.restart"] };
    item.text = look === "incomplete" ? `$(${icon}) clinit: incomplete` : `$(${icon}) clinit`;
    item.tooltip = tooltip;
    item.accessibilityInformation = { label: `clinit: ${look}` };
    item.backgroundColor = state === "error" ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    item.show();
  }

  return vscode.Disposable.from(item, server.onStatus(show));
}
