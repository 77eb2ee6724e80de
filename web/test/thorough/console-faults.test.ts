import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page, WebSocketRoute } from "playwright-core";
import { startBrowser } from "../support/browser";
import {
  button,
  delay,
  field,
  fill,
  intercept,
  loseAnswers,
  press,
  see,
  seeNo,
  settled,
  stat,
  visit,
} from "../support/console";
import { Server } from "../support/server";

const withPage = await startBrowser();
const server = await Server.start();

const LOST = { provokes: /ERR_FAILED|already in CLOSING or CLOSED state/ };
const NO_ANSWER = /This may or may not have been done/;

/** Presses, and 200 ms later presses whatever is there by then. The page's own timer keeps that order on a slow machine. */
async function pressTwice(page: Page, name: string): Promise<void> {
  await button(page, name).click({ trial: true });
  await settled(page);
  await button(page, name).evaluate(async (first: HTMLElement) => {
    const { x, y, width, height } = first.getBoundingClientRect();
    first.click();
    await new Promise((resolve) => setTimeout(resolve, 200));
    (document.elementFromPoint(x + width / 2, y + height / 2) as HTMLElement).click();
  });
  await settled(page);
}

/** `isUp` decides on each socket as it is opened. What it returns closes those that are open. */
async function controlSockets(page: Page, isUp: () => boolean): Promise<() => Promise<void>> {
  const sockets: WebSocketRoute[] = [];
  await page.routeWebSocket("**/graphql", async (socket) => {
    if (isUp()) sockets.push(socket.connectToServer());
    else await socket.close({ code: 4000 });
  });
  return async () => void (await Promise.all(sockets.map((socket) => socket.close({ code: 4000 }))));
}

test("two quick presses are one action", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale();
    await server.buy(voucherId, "ada");
    await server.change(`updateVoucher(id: ${voucherId}, input: { listed: false })`);
    const sent: string[] = [];
    page.on("request", (request) => sent.push(...(/mutation (\w+)/.exec(request.postData() ?? "")?.slice(1) ?? [])));
    await visit(page, server, `sales/${voucherId}`);
    await pressTwice(page, "List it");
    await pressTwice(page, "Pause");
    await see(page, "Paused");

    await settled(page);
    await button(page, "Cancel").press("Enter");
    await page.getByRole("dialog").waitFor();
    await settled(page);
    await page.keyboard.press("Enter");
    await press(page, "Go back");
    assert.deepEqual(sent, ["UpdateVoucher", "UpdateSale"]);
    assert.deepEqual(await server.voucher(voucherId, "listed sale { paused sold }"), {
      listed: true,
      sale: { paused: true, sold: 1 },
    });
  }));

test("the last unit's win appears though every answer to the purchase is lost", () =>
  withPage(async (page) => {
    const { shopId, voucherId } = await server.createSale({ stock: 1 });
    await loseAnswers(page, "Seckill");
    await visit(page, server, `buy/${shopId}`);
    await press(page, "Buy now");
    await see(page, "It’s yours");
    assert.equal(await page.getByText(/Still trying|is safe/).count(), 0);
    assert.deepEqual(await server.voucher(voucherId, "sale { sold }"), { sale: { sold: 1 } });
  }, LOST));

test("a shop whose answer is lost is made once", () =>
  withPage(async (page) => {
    await loseAnswers(page, "CreateShop", 2);
    await visit(page, server, "setup");
    await fill(page, { Name: "Only once", Address: "1 Test Street" });
    await press(page, "Create shop");
    await see(page, "For Only once");
    const found = await server.request('{ shops(filter: { name: "Only once" }) { nodes { name } } }');
    assert.deepEqual(found, { shops: { nodes: [{ name: "Only once" }] } });
  }, LOST));

test("correcting a voucher whose answers were lost leads to the one that was made", () =>
  withPage(async (page) => {
    const shopId = await server.createShop("Unsure");
    const mend = await loseAnswers(page, "CreateVoucher");
    await visit(page, server, `setup/${shopId}`);
    await fill(page, { Title: "First", Price: "1", Value: "2", Currency: "USD" });
    await press(page, "Review");
    await press(page, "Create voucher");
    await see(page, NO_ANSWER);
    mend();
    await press(page, "Change something");
    await fill(page, { Title: "Second" });
    await press(page, "Review");
    await press(page, "Create voucher");
    await see(page, /^An earlier attempt had arrived after all/);
    await page.getByRole("heading", { name: "First" }).waitFor();
    const found = await server.request(`{ vouchers(filter: { shopId: ${shopId} }) { nodes { title } } }`);
    assert.deepEqual(found, { vouchers: { nodes: [{ title: "First" }] } });
  }, LOST));

test("signing out ends a retry", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale();
    await page.clock.install();
    await visit(page, server, `sales/${voucherId}`);
    const mend = await intercept(page, "UpdateSale", (route) => route.abort());
    await press(page, "Pause");
    await press(page, "Sign out");
    await field(page, "Token").waitFor();
    mend();
    await page.clock.runFor(60_000);
    await press(page, "Use the dev token");
    await see(page, "Open");
    assert.deepEqual(await server.voucher(voucherId, "sale { paused }"), { sale: { paused: false } });
  }, LOST));

test("an order that Redis forgets while the writer holds it is never called lost", async () => {
  const own = await Server.start();
  const { shopId } = await own.createSale();
  await withPage(
    async (page) => {
      await visit(page, own, `buy/${shopId}`);
      await button(page, "Buy now").waitFor();
      await own.withoutMysql(async () => {
        await press(page, "Buy now");
        await see(page, "Confirming…");
        await own.redis("FLUSHALL");
      });
      await page.getByText(/^It’s yours$|^Not confirmed$/).waitFor();
      await see(page, "It’s yours");
    },
    { provokes: /503/ },
  );
});

test("a slow search shows nothing of the previous one", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale();
    await Promise.all([server.buy(voucherId, "ada"), server.buy(voucherId, "grace")]);
    await visit(page, server, `sales/${voucherId}?buyer=ada`);
    await page.getByRole("row", { name: "ada" }).waitFor();
    await intercept(
      page,
      "Orders",
      async (route) => void (route.request().postData()?.includes("grace") || (await route.fallback())),
    );
    await fill(page, { "Exact buyer id": "grace" });
    await page.getByRole("region", { name: "Orders" }).getByRole("status", { name: "Loading" }).waitFor();
    assert.equal(await page.getByRole("row").count(), 0);
  }));

test("rows stay where they are under the pointer", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale();
    await server.buy(voucherId, "ada");
    await visit(page, server, `sales/${voucherId}`);
    await page.getByRole("img", { name: /^1 sold in/ }).waitFor();
    const cancel = button(page.getByRole("row", { name: "ada" }), "Cancel");
    await cancel.hover();
    const place = await cancel.boundingBox();
    await server.buy(voucherId, "grace");
    await see(page, /^The list has changed/);
    assert.deepEqual(await cancel.boundingBox(), place);
    await page.mouse.move(0, 0);
    await page.getByRole("row", { name: "grace" }).waitFor();
  }));

test("a dialog outlasts Escape during its save, and shows the refusal", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale();
    await visit(page, server, `sales/${voucherId}`);
    const release = await delay(page, "UpdateSale");
    await press(page, "Restock");
    await fill(page, { "Total stock": "1" });
    await press(page, "Set stock");
    for (let times = 0; times < 3; times++) await page.keyboard.press("Escape");
    release();
    await see(page, "Pause the sale before lowering its stock.");
    await page.keyboard.press("Escape");
    await page.locator("dialog").waitFor({ state: "detached" });
  }));

test("with the socket down, one's own change shows, and so do others'", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale();
    let isUp = true;
    const drop = await controlSockets(page, () => isUp);
    await visit(page, server, `sales/${voucherId}`);
    await server.buy(voucherId, "ada");
    await see(stat(page, "Sold"), "1");

    isUp = false;
    await drop();
    await see(page, /^Reconnecting/);
    await server.buy(voucherId, "grace");
    await press(page, "Pause");
    await see(page, "Paused");
    await see(stat(page, "Sold"), "2");
    isUp = true;
    await seeNo(page, /^Reconnecting/);
    await server.change(`updateVoucher(id: ${voucherId}, input: { title: "Renamed", listed: false })`);
    await see(page, "Unlisted");
    await page.getByRole("heading", { name: "Renamed" }).waitFor();
  }, LOST));

test("an outage is announced steadily over the last good data, until it is over", () =>
  withPage(async (page) => {
    await visit(page, server, "sales");
    await see(stat(page, "Mode"), "queued");
    const mend = await intercept(page, "System", (route) => route.abort());
    const notice = await page.getByRole("alert").filter({ hasText: "cannot be reached" }).elementHandle();
    for (let attempts = 0; attempts < 2; attempts++) await page.waitForEvent("requestfailed");
    assert.ok(await notice?.evaluate((element) => element.isConnected));
    assert.equal(await stat(page, "Mode").innerText(), "queued");
    mend();
    await seeNo(page, /cannot be reached/);
  }, LOST));

test("the countdown comes however long the server was out of reach", () =>
  withPage(async (page) => {
    const { shopId } = await server.createSale();
    await page.clock.install();
    let failures = 0;
    await intercept(page, "Viewer", (route) => (failures++ < 8 ? route.abort() : route.fallback()));
    await visit(page, server, `buy/${shopId}`);
    await see(page, /cannot be reached/);
    for (let steps = 0; failures <= 8 && steps < 1000; steps++) await page.clock.runFor(500);
    await see(page.getByRole("timer"), /^Ends in 00:5/);
  }, LOST));
