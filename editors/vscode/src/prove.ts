// `clinit prove` in a terminal. It runs the workspace's code, so it needs trust.
import { type ChildProcess, spawn } from "node:child_process";
import { dirname } from "node:path";
import * as vscode from "vscode";
import { isLibraryPage, javaEditor } from "./places.ts";
import { serverPath, serverSettings } from "./settings.ts";

const CTRL_C = "\x03";

export async function prove(context: vscode.ExtensionContext, uri?: string): Promise<void> {
  if (!vscode.workspace.isTrusted) throw new Error("Proving a finding runs this workspace's code, so it needs trust.");
  const file = uri === undefined ? javaEditor()?.document.uri : vscode.Uri.parse(uri);
  if (!file) throw new Error("Open a Java file first.");
  if (isLibraryPage(file)) throw new Error("This is a library's class. Prove the file of yours that has the finding.");

  // The command reads the disk.
  const unsaved = vscode.workspace.textDocuments.filter((text) => text.isDirty && !text.isUntitled);
  await Promise.all(unsaved.filter((text) => text.languageId === "java").map(async (text) => text.save()));

  const { jdk, classPath } = serverSettings();
  const args = ["prove", ...(jdk ? [`--jdk=${jdk}`] : []), ...(classPath ? [`--class-path=${classPath}`] : [])];
  const folder = vscode.workspace.getWorkspaceFolder(file)?.uri.fsPath ?? dirname(file.fsPath);
  const pty = processTerminal(serverPath(context), [...args, "--", file.fsPath], folder);
  vscode.window.createTerminal({ name: "clinit prove", pty, iconPath: new vscode.ThemeIcon("beaker") }).show();
}

/** Tasks and ordinary terminals expand `${...}` in their arguments. This one passes them on untouched. */
function processTerminal(command: string, args: string[], cwd: string): vscode.Pseudoterminal {
  const written = new vscode.EventEmitter<string>();
  const write = (text: string) => written.fire(text.replace(/\r?\n/g, "\r\n"));
  let child: ChildProcess | undefined;
  return {
    onDidWrite: written.event,
    open() {
      write("Reproducing the findings on a JVM. Ctrl+C stops it.\n\n");
      child = spawn(command, args, { cwd, stdio: ["ignore", "pipe", "pipe"] });
      for (const stream of [child.stdout, child.stderr]) stream?.setEncoding("utf8").on("data", write);
      child.on("error", (error) => write(`${error.message}\n`));
      child.on("close", (code, signal) => write(`\nclinit prove ended (${signal ?? `exit code ${String(code)}`}).\n`));
    },
    handleInput(keys) {
      if (keys.includes(CTRL_C)) child?.kill("SIGINT");
    },
    close() {
      child?.kill("SIGINT");
      written.dispose();
    },
  };
}
