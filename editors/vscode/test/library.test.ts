// A plain folder with jars and no clinit.toml. The tests share one workbench, and run in order.
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { required, Workbench } from "./workbench.ts";

const vscode = new Workbench(required("CLINIT_LIBRARY_SAMPLE"));
const find = (selector: string, hasText?: string | RegExp) => vscode.page.locator(selector, { hasText }).first();
const drawn = (selector: string, hasText?: string) => vscode.webview.locator(selector, { hasText }).first();

before(() => vscode.start());
afterEach(() => vscode.page.keyboard.press("Escape"));
after(() => vscode.stop());

test("the folder is checked before a file is opened", async () => {
  await vscode.waitForStatus("ready");
  await vscode.page.locator('.statusbar-item[aria-label*="Warnings"]').waitFor();
});

test("without an editor the order asks for a class, and folds the library", async () => {
  await vscode.run("clinit: Show Initialization Order");
  await vscode.page.getByPlaceholder("A class, such as").fill("App");
  await vscode.page.keyboard.press("Enter");
  await vscode.row("billing.Config").waitFor();
  await vscode.row(/1\. App.*setting/).waitFor();
  await find(".pane-body .message", "Taken to be unset: shop.mode").waitFor();
  await vscode.row("log.jar: 3 classes").click();
  await vscode.row(/\d\. Logger/).click();
  await find(".tab.active", "Logger.class.txt").waitFor();
});

test("a listing names its jar, and the commands work in it", async () => {
  await find(".view-line", "log.jar!/log/Logger.class").waitFor();
  await vscode.row(/^app$/).waitFor();
  await vscode.run("clinit: Which Loader Defines This Class?");
  await find(".quick-input-title", "log.Logger is defined by app").waitFor();
  await vscode.choice("old.jar").click();
  await find(".view-line", "old.jar!/log/Logger.class").waitFor();
  await vscode.run("View: Close All Editor Groups");
});

test("the graph folds the library, ignores a drag, and survives a reload", async () => {
  await find(".pane-header", "Initialization Order").hover();
  await vscode.page.getByRole("button", { name: "Draw as a Graph" }).click();
  const library = drawn(".node.folded", "log.jar");
  await library.hover();
  await vscode.screenshots("folded");
  const box = await drawn(".node.entry").boundingBox();
  assert(box);
  await vscode.page.mouse.move(box.x + 5, box.y + 10);
  await vscode.page.mouse.down();
  await vscode.page.mouse.move(box.x + 40, box.y + 10, { steps: 3 });
  await vscode.page.mouse.up();
  await library.click();
  await drawn(".node .name", "Appender").waitFor();
  assert.equal(await vscode.page.locator(".tab", { hasText: "App.java" }).count(), 0);
  await vscode.run("Developer: Reload Window");
  await library.waitFor();
  await vscode.run("View: Close All Editor Groups");
});

test("a hover that leaves classes out links to the whole order", async () => {
  await vscode.open("Cart.java", 3, 8);
  await vscode.run("Show or Focus Hover");
  await find(".monaco-hover:not(.hidden) a", "Show the whole order").click();
  await find(".pane-header .description", "Cart").waitFor();
});

test("without a finding, Explain a Rule lists the rules", async () => {
  await vscode.run("clinit: Explain a Rule");
  await vscode.page.getByPlaceholder("The rule to explain").fill("missing-mem");
  await vscode.choice("missing-member").waitFor();
});

test("an error in clinit.toml is on its line, and goes with it", async () => {
  const settings = join(vscode.folder, "clinit.toml");
  writeFileSync(settings, "java = 17\nsorces = []\n");
  await vscode.waitForStatus("error");
  await vscode.open("clinit.toml", 2, 1);
  await find(".squiggly-error").waitFor();
  assert.equal(await vscode.page.locator(".notification-toast", { hasText: "sorces" }).count(), 0);
  rmSync(settings);
  await vscode.waitForStatus("ready");
});

test("a copied trace shows its cause, whose fix is applied by a click", async () => {
  const source = [
    "package shop;",
    "class Stock {",
    "    static final int SIZE = count();",
    '    static String items = "ab";',
    "    static int count() { return items.length(); }",
    "}",
  ];
  writeFileSync(join(vscode.folder, "src/shop/Stock.java"), source.join("\n"));
  await vscode.open("Stock.java", 5, 33);
  await find(".squiggly-warning, .squiggly-error").waitFor();
  await vscode.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await vscode.page.evaluate(
    'navigator.clipboard.writeText("java.lang.NoClassDefFoundError: Could not initialize class shop.Stock")',
  );
  await vscode.run("Explain the Selected or Copied Failure");
  await vscode.row("Move items above SIZE").click();
  await find(".squiggly-warning, .squiggly-error").waitFor({ state: "detached" });
});

test("a clinit.toml that is broken at the start hides no finding", async () => {
  const sample = required("CLINIT_MAVEN_SAMPLE");
  await vscode.switchTo(sample, { "clinit.toml": "sorces = []\n" });
  await vscode.waitForStatus("error");
  await vscode.open("App.java", 4, 35);
  await find(".squiggly-error").waitFor();
});

test("a conflict shows in the POM, and its fix is applied there", async () => {
  await vscode.run("View: Close All Editor Groups");
  await vscode.open("pom.xml", 8, 10);
  await find(".squiggly-error").waitFor();
  await vscode.page.keyboard.press("Control+.");
  await find(".action-widget .monaco-list-row.focused", "Upgrade core from 1 to 2").waitFor();
  await vscode.page.keyboard.press("Enter");
  await find(".view-line", "<artifactId>core</artifactId><version>2</version>").waitFor();
  await find(".squiggly-error").waitFor({ state: "detached" });
});
