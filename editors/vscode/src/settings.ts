import { existsSync } from "node:fs";
import * as vscode from "vscode";

/** Extensions whose compiler reports forward references. In Restricted Mode none of them compiles. */
const COMPILERS = ["redhat.java", "oracle.oracle-java"];

function text(name: string): string | undefined {
  const value = vscode.workspace.getConfiguration("clinit").get<unknown>(name);
  return typeof value === "string" && value !== "" ? value : undefined;
}

function isOn(name: string): boolean {
  return vscode.workspace.getConfiguration("clinit").get<unknown>(name) === true;
}

function reportsForwardReferences(): boolean {
  const choice = text("forwardReferences");
  const compiled = vscode.workspace.isTrusted && COMPILERS.some((id) => vscode.extensions.getExtension(id));
  return choice === "on" || (choice !== "off" && !compiled);
}

export function serverSettings() {
  return {
    jdk: text("jdk"),
    classPath: text("classPath"),
    runBuild: isOn("runBuild") && vscode.workspace.isTrusted,
    forwardReferences: reportsForwardReferences(),
    inlayHints: { steps: isOn("inlayHints.steps"), earlyReads: isOn("inlayHints.earlyReads") },
    codeLens: isOn("codeLens"),
  };
}

/** The setting, else the bundled file, else whatever `PATH` has. */
export function serverPath(context: vscode.ExtensionContext): string {
  const name = process.platform === "win32" ? "clinit.exe" : "clinit";
  const bundled = context.asAbsolutePath(`server/${name}`);
  return text("path") ?? (existsSync(bundled) ? bundled : name);
}
