// The tests share one workbench and run in order. They run in Restricted Mode until one grants trust.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { Workbench, writeJson } from "./workbench.ts";

const vscode = new Workbench();
const wrongServer = { "clinit.path": join(vscode.folder, "no-such-server") };
const workspaceSettings = join(vscode.folder, ".vscode/settings.json");
const find = (selector: string, hasText?: string | RegExp) => vscode.page.locator(selector, { hasText }).first();
const drawn = (selector: string, hasText?: string) => vscode.webview.locator(selector, { hasText });

before(async () => {
  writeJson(workspaceSettings, wrongServer);
  const trace = "java.lang.VerifyError: <img src=x> $(zap)\n\tat shop.Main.main(Main.java:5)\n";
  writeFileSync(join(vscode.folder, "run.log"), trace);
  await vscode.start();
});

after(() => vscode.stop());

let failed = false;

/** Once a step fails the rest fail at once, rather than each waiting for a state that will not come. */
function step(name: string, body: () => Promise<void>): void {
  test(name, async () => {
    if (failed) throw new Error("An earlier step failed.");
    try {
      await body();
    } catch (error) {
      failed = true;
      await vscode.screenshot("failure");
      throw error;
    }
  });
}

const screenshots = (name: string) => vscode.screenshots(name);

step("the bundled server starts, whatever an untrusted workspace's settings say", async () => {
  await vscode.waitForStatus("ready");
});

step("a faulty file shows its finding, with the witness in the hover", async () => {
  await vscode.open("Pool.java", 8, 17);
  await find(".squiggly-warning").waitFor();
  await vscode.run("Show or Focus Hover");
  const hover = await find(".monaco-hover:not(.hidden)", "read-before-init").innerText();
  assert.match(hover, /Pool\.size/);
  assert.match(hover, /Pool\.java\(5, /);
  await screenshots("finding");
});

step("a selected trace shows its cause, and the log's markup stays text", async () => {
  await vscode.open("run.log", 1, 1);
  await vscode.page.keyboard.press("Control+A");
  await vscode.run("Explain the Selected or Copied Failure");
  await vscode.row("<img src=x> $(zap)").waitFor();
  await vscode.row("1. Main.main()").click();
  await vscode.waitForCursor("Main.java", 5);
});

step("the hover of a class tells how it is initialized", async () => {
  await vscode.open("Catalog.java", 3, 8);
  await vscode.run("Show or Focus Hover");
  await find(".monaco-hover:not(.hidden)", "FEATURED").waitFor();
  await screenshots("hover");
  await vscode.page.keyboard.press("Escape");
});

step("the lens opens the order, whose rows jump to source", async () => {
  await find(".codelens-decoration a").click();
  await vscode.row("1. Catalog").waitFor();
  await vscode.row("4. Prices").click();
  await vscode.waitForCursor("Prices.java", 3);
  await vscode.row("4. Prices").getByRole("button", { name: "Go to the Line" }).click();
  await vscode.waitForCursor("Catalog.java", 5);
  await vscode.row("back to Catalog").click();
  await vscode.waitForCursor("Prices.java", 4);
  await vscode.row(/statics.*TAG/).click();
  await vscode.row('"<img src=x> €100"').waitFor();
});

step("the loaders view nests the loaders and looks classes up", async () => {
  const plugin = vscode.row(/^plugin$/);
  assert.equal(await plugin.getAttribute("aria-level"), "4");
  await screenshots("trees");
  await plugin.hover();
  await plugin.getByRole("button", { name: "Look Up a Class" }).click();
  await vscode.page.getByPlaceholder("A class, such as").fill("shop.Item");
  await vscode.page.keyboard.press("Enter");
  await find(".quick-input-title", "shop.Item is defined by app").waitFor();
  await screenshots("which");
  await vscode.choice("Item.java").click();
  await vscode.waitForCursor("Item.java", 3);
});

step("the graph marks the cycle, and its parts jump to source", async () => {
  await vscode.open("Main.java", 3, 15);
  await vscode.run("clinit: Show Initialization Graph");
  await drawn(".node.maybe", "Audit").waitFor();
  assert.deepEqual(await drawn(".node.cycle .name").allTextContents(), ["Catalog", "Prices"]);
  await drawn(".edge.back .label", "discount").click();
  await vscode.waitForCursor("Prices.java", 4);
  await drawn(".node .name", "Catalog").click();
  await vscode.waitForCursor("Catalog.java", 3);
  await vscode.page.mouse.move(0, 0);
  await screenshots("graph");
});

step("Fit brings the whole graph back into view", async () => {
  const clippedNodes = async () => {
    const frame = await drawn("#viewport").boundingBox();
    assert(frame);
    const boxes = await Promise.all((await drawn(".node").all()).map((node) => node.boundingBox()));
    const isInside = (box: typeof frame) =>
      box.x >= frame.x &&
      box.y >= frame.y &&
      box.x + box.width <= frame.x + frame.width &&
      box.y + box.height <= frame.y + frame.height;
    return boxes.filter((box) => !box || !isInside(box)).length;
  };
  await drawn("#larger").click({ clickCount: 8 });
  assert.notEqual(await clippedNodes(), 0);
  await drawn("#fit").click();
  assert.equal(await clippedNodes(), 0);
});

step("the preferred fix removes the finding, and the order follows", async () => {
  await vscode.run("View: Close All Editor Groups");
  await vscode.open("Pool.java", 8, 17);
  await vscode.run("clinit: Show Initialization Order");
  await find(".pane-header .description", "Pool").waitFor();
  await vscode.row(/statics.*LIMIT/).click();
  await vscode.row(/LIMIT= 0/).waitFor();
  await vscode.open("Pool.java", 8, 17);
  await find(".squiggly-warning").waitFor();
  await vscode.page.keyboard.press("Control+.");
  await find(".action-widget .monaco-list-row.focused", "Move").waitFor();
  await vscode.page.keyboard.press("Enter");
  await find(".squiggly-warning").waitFor({ state: "detached" });
  await vscode.row(/LIMIT= 16/).waitFor();
});

step("settings apply at once, and survive a restart", async () => {
  await vscode.open("Early.java", 5, 25);
  await find(".squiggly-error").waitFor();
  writeJson(workspaceSettings, { ...wrongServer, "clinit.forwardReferences": "off" });
  await find(".squiggly-error").waitFor({ state: "detached" });
  await vscode.run("clinit: Restart Server");
  await vscode.open("Prices.java", 4, 45);
  await vscode.waitForStatus("ready");
  await find(".squiggly-warning").waitFor();
  await vscode.open("Early.java", 5, 25);
  await find(".squiggly-error").waitFor({ state: "detached" });
});

step("a finding's rule has a page, and the walkthrough opens", async () => {
  await vscode.open("Prices.java", 4, 45);
  await vscode.run("clinit: Explain a Rule");
  await vscode.choice("init-deadlock").click();
  await drawn("h1", "init-deadlock").waitFor();
  await screenshots("rule");
  await vscode.run("View: Close All Editor Groups");
  await vscode.run("Welcome: Open Walkthrough");
  await vscode.choice("Get Started with clinit").click();
  await drawn("h1", "Faults that compile").waitFor();
  await screenshots("walkthrough");
});

async function chooseProve(): Promise<void> {
  await vscode.open("Prices.java", 4, 45);
  await find(".squiggly-warning").waitFor();
  await vscode.page.keyboard.press("Control+.");
  const row = find(".action-widget .monaco-list-row", "Reproduce");
  await row.waitFor();
  // The menu ignores clicks until the mouse has moved over it.
  await row.hover({ force: true });
  await row.click();
}

step("an untrusted workspace cannot be proved", async () => {
  await chooseProve();
  await find(".notification-toast", "needs trust").waitFor();
  await vscode.run("Notifications: Clear All Notifications");
});

step("with trust the workspace's server path applies, and a wrong one is reported", async () => {
  await vscode.run("Workspaces: Manage Workspace Trust");
  await vscode.page
    .getByRole("button", { name: /^Trust/ })
    .first()
    .click();
  await vscode.waitForStatus("error");
  await find(".monaco-modal-editor-block")
    .getByRole("button", { name: /^Close/ })
    .first()
    .click();
  await vscode.screenshot("no-server");
  writeJson(workspaceSettings, {});
  await vscode.waitForStatus("ready");
  await vscode.run("Notifications: Clear All Notifications");
});

step("the status item says what could not be checked", async () => {
  writeJson(workspaceSettings, { "clinit.classPath": "no-such.jar" });
  await vscode.waitForStatus("incomplete");
  await find(".statusbar-item", "clinit: incomplete").hover();
  await find(".monaco-hover", "no-such.jar").waitFor();
  await vscode.screenshot("incomplete");
  writeJson(workspaceSettings, {});
  await vscode.waitForStatus("ready");
  await vscode.run("Notifications: Clear All Notifications");
});

step("proving runs in a terminal", async () => {
  await chooseProve();
  await find(".xterm-rows", /Reproduced\s[1-9].*clinit\sprove\sended/).waitFor();
  await screenshots("prove");
});

step("a failure that is selected in the terminal shows its cause", async () => {
  writeFileSync(join(vscode.folder, "printed.log"), "java.lang.ClassCastException: a.Key cannot be cast to a.Key\n");
  await vscode.run("Terminal: Create New Terminal (In Active Workspace)");
  await find(".terminal-wrapper.active .xterm-rows", /shop\S*[$#%]\s*$/).click({ force: true });
  await vscode.page.keyboard.type("clear; cat printed.log\n");
  await find(".xterm-rows", "a.Key").waitFor();
  await vscode.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await vscode.run("Terminal: Select All");
  await vscode.run("Explain the Failure Selected in the Terminal");
  await vscode.row("Key cannot be cast to Key").waitFor();
});
