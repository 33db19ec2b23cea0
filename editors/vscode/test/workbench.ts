// A real VS Code workbench: code-server with the .vsix installed, on a copy of a sample, driven in Chromium.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium, type FrameLocator, type Locator, type Page } from "playwright-core";

const TIMEOUT_MS = 100_000;
const PICK_RETRY_MS = 8_000;

const QUIET_WORKBENCH = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "window.autoDetectColorScheme": true,
  "chat.disableAIFeatures": true,
  "workbench.quickOpen.closeOnFocusLost": false,
  "editor.minimap.enabled": false,
  "editor.unicodeHighlight.nonBasicASCII": false,
  "security.workspace.trust.startupPrompt": "never",
  "security.workspace.trust.banner": "never",
  "terminal.integrated.gpuAcceleration": "off",
};

const OFFLINE_BROWSER = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"];

export function required(variable: string): string {
  const value = process.env[variable];
  assert(value, `${variable} is not set: run editors/test`);
  return value;
}

export function writeJson(file: string, value: object): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(value));
}

export class Workbench {
  readonly #home = mkdtempSync(join(tmpdir(), "clinit-"));
  readonly folder = join(this.#home, "shop");
  readonly #cleanups: (() => unknown)[] = [() => rmSync(this.#home, { recursive: true, maxRetries: 10 })];
  #page: Page | undefined;

  constructor(sample = join(import.meta.dirname, "../../sample")) {
    cpSync(sample, this.folder, { recursive: true });
    writeJson(join(this.#home, "data/User/settings.json"), QUIET_WORKBENCH);
  }

  get page(): Page {
    assert(this.#page, "the workbench has not started");
    return this.#page;
  }

  /** Opens the folder, in Restricted Mode. */
  async start(): Promise<void> {
    const address = await this.#serve();
    const browser = await chromium.launch({ executablePath: required("CHROMIUM"), args: OFFLINE_BROWSER });
    this.#cleanups.push(() => browser.close());
    this.#page = await browser.newPage({ viewport: { width: 1440, height: 720 } });
    this.page.setDefaultTimeout(TIMEOUT_MS);
    await this.#show(address, this.folder);
  }

  /** Opens a copy of another sample in the same window, which takes less time than a new workbench. */
  async switchTo(sample: string, addedFiles: Record<string, string>): Promise<void> {
    const folder = join(this.#home, basename(sample));
    cpSync(sample, folder, { recursive: true });
    for (const [name, text] of Object.entries(addedFiles)) writeFileSync(join(folder, name), text);
    await this.#show(new URL(this.page.url()).origin, folder);
  }

  async #show(address: string, folder: string): Promise<void> {
    await this.page.goto(`${address}?folder=${encodeURIComponent(folder)}`);
    await this.page.locator(".explorer-folders-view .monaco-list-row").first().waitFor();
  }

  async stop(): Promise<void> {
    for (const cleanup of this.#cleanups.toReversed()) await cleanup();
  }

  async #serve(): Promise<string> {
    const env = { ...process.env, EXTENSIONS_GALLERY: "{}", XDG_CONFIG_HOME: this.#home, XDG_DATA_HOME: this.#home };
    const folders = ["--user-data-dir", join(this.#home, "data"), "--extensions-dir", join(this.#home, "extensions")];
    execFileSync("code-server", [...folders, "--install-extension", required("CLINIT_VSIX")], { env });

    const local = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
    const server = spawn("code-server", [...folders, ...local], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.#cleanups.push(() => server.pid && server.exitCode === null && process.kill(-server.pid, "SIGKILL"));
    return new Promise((resolve, reject) => {
      server.on("error", reject).on("exit", () => reject(new Error("code-server ended before it listened")));
      createInterface(server.stdout).on("line", (line) => {
        const address = /listening on (http\S+)/.exec(line)?.[1];
        if (address) resolve(address);
      });
    });
  }

  /** Types into the quick input and picks the row that has `label`. */
  async #pick(typed: string, label: string): Promise<void> {
    const deadline = Date.now() + TIMEOUT_MS;
    for (;;) {
      await this.page.locator(".command-center-center").click();
      await this.page.locator(".quick-input-box input").fill(typed);
      try {
        await this.choice(label).waitFor({ timeout: PICK_RETRY_MS });
        break;
      } catch (error) {
        // Quick Open may answer from its earlier list of files, and reads a new one only when it opens again.
        if (Date.now() > deadline) throw error;
        await this.page.keyboard.press("Escape");
      }
    }
    await this.choice(label).click();
  }

  choice(label: string): Locator {
    return this.page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first();
  }

  async run(command: string): Promise<void> {
    await this.#pick(`>${command}`, command);
  }

  async open(file: string, line: number, column: number): Promise<void> {
    await this.#pick(`${file}:${line}:${column}`, file);
    await this.waitForCursor(file, line);
  }

  async waitForCursor(file: string, line: number): Promise<void> {
    await this.page.locator(".editor-group-container.active .tab.active", { hasText: file }).waitFor();
    await this.page.locator(".statusbar-item", { hasText: `Ln ${line},` }).waitFor();
  }

  async waitForStatus(state: string): Promise<void> {
    await this.page.locator(`.statusbar-item[aria-label="clinit: ${state}"]`).waitFor();
  }

  /** A row of the side bar's trees. */
  row(text: string | RegExp): Locator {
    return this.page.locator(".sidebar .monaco-list-row", { hasText: text }).first();
  }

  get webview(): FrameLocator {
    return this.page.frameLocator("iframe.webview:visible").frameLocator("#active-frame");
  }

  async setTheme(colorScheme: "light" | "dark"): Promise<void> {
    await this.page.emulateMedia({ colorScheme });
    await this.page.locator(colorScheme === "dark" ? ".monaco-workbench.vs-dark" : ".monaco-workbench.vs").waitFor();
  }

  async screenshots(name: string): Promise<void> {
    for (const theme of ["dark", "light"] as const) {
      await this.setTheme(theme);
      await this.screenshot(`${name}-${theme}`);
    }
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(required("CLINIT_SCREENSHOTS"), `${name}.png`), animations: "disabled" });
  }
}
