import * as vscode from "vscode";
import type { Status } from "./protocol.ts";
import type { Server } from "./server.ts";

const LOOKS = {
  indexing: { icon: "loading~spin", words: "Reading the workspace" },
  ready: { icon: "check", words: "Ready" },
  error: { icon: "warning", words: "Something went wrong" },
};

export function statusItem(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "clinit";
  item.command = "clinit.showOutput";

  function show({ state, message }: Status): void {
    const { icon, words } = LOOKS[state];
    const tooltip = new vscode.MarkdownString()
      .appendText(message?.length ? message : words)
      .appendMarkdown("\n\n---\n\n[Show output](command:clinit.showOutput) · [Restart](command:clinit.restart)");
    tooltip.isTrusted = { enabledCommands: ["clinit.showOutput", "clinit.restart"] };
    item.text = `$(${icon}) clinit`;
    item.tooltip = tooltip;
    item.accessibilityInformation = { label: `clinit: ${state}` };
    item.backgroundColor = state === "error" ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    item.show();
  }

  return vscode.Disposable.from(item, server.onStatus(show));
}
