// Red Hat's Java extension has already run Gradle, so the server gets the class paths from there.
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import type { ResolvedProject } from "./protocol.ts";
import { errorText, type Server } from "./server.ts";

/** The part of that extension's API that is used here. */
interface JavaApi {
  serverReady(): Promise<boolean>;
  getClasspaths(uri: string, options: { scope: string }): Promise<{ classpaths: string[]; modulepaths: string[] }>;
  onDidClasspathUpdate: vscode.Event<unknown>;
  onDidProjectsImport: vscode.Event<unknown>;
}

const GRADLE_SCRIPTS = "**/*.{gradle,gradle.kts}";

export function followJavaServer(server: Server): vscode.Disposable {
  const subscriptions: vscode.Disposable[] = [];
  const warn = (error: unknown) => server.output.warn(`The Java extension gave no class path: ${errorText(error)}`);
  let isConnected = false;
  let latest = 0;

  async function refresh(api: JavaApi): Promise<void> {
    const asked = ++latest;
    const command = ["java.execute.workspaceCommand", "java.project.getAll"] as const;
    const projects: ResolvedProject[] = [];
    for (const uri of await vscode.commands.executeCommand<string[]>(...command)) {
      const project = await resolve(api, uri).catch(warn);
      if (asked !== latest) return;
      if (project) projects.push(project);
    }
    await server.setResolvedProjects(projects);
  }

  async function connect(): Promise<void> {
    const extension = vscode.extensions.getExtension<JavaApi>("redhat.java");
    if (isConnected || !extension || !vscode.workspace.isTrusted) return;
    isConnected = true;
    if ((await vscode.workspace.findFiles(GRADLE_SCRIPTS, undefined, 1)).length === 0) return;
    await server.awaitJavaServer();
    try {
      const api = await extension.activate();
      await api.serverReady();
      const update = () => refresh(api).catch(warn);
      subscriptions.push(api.onDidClasspathUpdate(update), api.onDidProjectsImport(update));
      await refresh(api);
    } catch (error) {
      await server.setResolvedProjects([]);
      throw error;
    }
  }

  const tryToConnect = () => void connect().catch(warn);
  subscriptions.push(vscode.extensions.onDidChange(tryToConnect));
  subscriptions.push(vscode.workspace.onDidGrantWorkspaceTrust(tryToConnect));
  tryToConnect();
  return new vscode.Disposable(() => void vscode.Disposable.from(...subscriptions).dispose());
}

/** The server reads a Maven project itself. */
async function resolve(api: JavaApi, uri: string): Promise<ResolvedProject | undefined> {
  const folder = vscode.Uri.parse(uri).fsPath;
  if (existsSync(join(folder, "pom.xml"))) return undefined;
  async function path(scope: string): Promise<string[]> {
    const { classpaths, modulepaths } = await api.getClasspaths(uri, { scope });
    return [...classpaths, ...modulepaths];
  }
  return { folder, runtime: await path("runtime"), test: await path("test") };
}
