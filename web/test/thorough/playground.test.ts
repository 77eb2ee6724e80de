import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { startBrowser } from "../support/browser";
import { Server } from "../support/server";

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

test("the tour wins the voucher that it creates, after the printed rush and with no internet", () =>
  withPage(async (page) => {
    const { voucherId: sampleId } = (await (await fetch(`${server.url}/session.json`)).json()) as { voucherId: string };
    await visit(page);
    await execute(page, /"OPEN"/);
    await openTab(page, "Watch");
    await execute(page, /"sold":\s0/);
    await server.rush(sampleId, 2000);
    await answer(page, /"sold":\s1000/);

    await openTab(page, "CreateShop");
    await execute(page, /"Corner Noodles"/);
    await openTab(page, "CreateVoucher");
    const voucherId = /"id":\s"(\d+)"/.exec(await execute(page, /"remaining":\s100/))![1]!;
    await openTab(page, "Win");
    await execute(page, /"ACCEPTED"/);
    await execute(page, /"ALREADY_ORDERED"/);
    // One transaction at a time writes a sale, so once a later order is confirmed, so is the tour's.
    await server.buy(voucherId, "rival");
    assert.deepEqual(await server.voucher(voucherId, "shop { name }"), { shop: { name: "Corner Noodles" } });

    await openTab(page, "MyOrders");
    assert.match(await execute(page, /"Dinner for two"/), /"CONFIRMED"/);

    await openTab(page, "Pay");
    await execute(page, /"PAID"/);
    await openTab(page, "Redeem");
    await execute(page, /"REDEEMED"/);
    await execute(page, /"ALREADY_REDEEMED"/);
  }));

test("the tour's draw takes an entry however long its tab has been open", () =>
  withPage(async (page) => {
    await page.clock.setSystemTime(Date.now() - 3_600_000);
    await visit(page);
    await openTab(page, "CreateDraw");
    await page.clock.setSystemTime(Date.now());
    await execute(page, /"userErrors":\s\[\]/);
    await openTab(page, "EnterDraw");
    assert.match(await execute(page, /"JOINED"/), /"WAITING"/);
  }));

test("Win buys nothing before the tour has made its voucher", () =>
  withPage(async (page) => {
    await visit(page);
    await openTab(page, "Win");
    await execute(page, /"NOT_FOUND"/);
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
      await openTab(page, "CreateVoucher");
      await execute(page, /"remaining":\s100/);
      await openTab(page, "Win");
      await execute(page, /"ACCEPTED"/);
    },
    { provokes: /401/ },
  );
});
