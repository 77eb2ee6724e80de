import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { startBrowser } from "./support/browser";
import { Server } from "./support/server";

type Editor = Element & { CodeMirror: { operationName?: string } };

const withPage = await startBrowser();
const server = await Server.start();

/** Runs the open tab, and returns its answer once that matches. */
async function execute(page: Page, expected: RegExp): Promise<string> {
  await page.getByRole("button", { name: /Execute query/ }).click();
  return answer(page, expected);
}

function answer(page: Page, expected: RegExp): Promise<string> {
  return page.getByRole("region", { name: "Result Window" }).filter({ hasText: expected }).innerText();
}

/** The four editors load after the page, and the buttons do nothing until then. */
async function visit(page: Page): Promise<void> {
  await page.goto(`${server.url}/playground`);
  await page.locator(".CodeMirror").nth(3).waitFor({ state: "attached" });
  await page.getByText("query Look").waitFor();
}

async function openTab(page: Page, name: string): Promise<void> {
  await page.getByRole("tab", { name }).click();
  // GraphiQL parses the new tab a moment later, and until then would send the old operation's name.
  await page.waitForFunction(
    (name) => document.querySelector<Editor>(".graphiql-query-editor .CodeMirror")?.CodeMirror.operationName === name,
    name,
  );
}

async function setVariables(page: Page, variables: object): Promise<void> {
  await page.getByRole("region", { name: "Variables" }).locator(".CodeMirror:visible").click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(JSON.stringify(variables));
}

test("the tour creates a sale, wins it and watches it, with no internet", () =>
  withPage(async (page) => {
    await visit(page);
    await execute(page, /"OPEN"/);

    await openTab(page, "CreateShop");
    await execute(page, /"Corner Noodles"/);

    await openTab(page, "CreateVoucher");
    const voucherId = /"id":\s"(\d+)"/.exec(await execute(page, /"remaining":\s100/))?.[1];
    assert.ok(voucherId);

    await openTab(page, "Win");
    await setVariables(page, { voucherId });
    await execute(page, /"ACCEPTED"/);
    await execute(page, /"ALREADY_ORDERED"/);

    await openTab(page, "Watch");
    await setVariables(page, { voucherId });
    await execute(page, /"sold":\s1/);
    await server.buy(voucherId, "rival");
    await answer(page, /"sold":\s2/);

    await openTab(page, "MyOrders");
    assert.match(await execute(page, /"Dinner for two"/), /"CONFIRMED"/);

    await openTab(page, "EnterDraw");
    assert.match(await execute(page, /"JOINED"/), /"WAITING"/);
  }));

test("the tour still wins after the data folder is recreated", async () => {
  const earlier = await Server.start();
  const staleSession = await (await fetch(`${earlier.url}/session.json`)).text();
  await withPage(
    async (page) => {
      await page.route("**/session.json", (route) => route.fulfill({ body: staleSession }), { times: 1 });
      await visit(page);
      await openTab(page, "Win");
      await execute(page, /"UNAUTHENTICATED"/);

      await visit(page);
      await openTab(page, "Win");
      await execute(page, /"ACCEPTED"/);
    },
    { provokes: /401/ },
  );
});
