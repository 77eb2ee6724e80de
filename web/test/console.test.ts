import assert from "node:assert/strict";
import { test } from "node:test";
import type { Locator, Page, WebSocketRoute } from "playwright-core";
import { startBrowser } from "./support/browser";
import { Server } from "./support/server";

const withPage = await startBrowser();
const server = await Server.start();

async function visit(page: Page, route: string): Promise<void> {
  await page.goto(`${server.url}/console#/${route}`);
}

function press(within: Page | Locator, name: string): Promise<void> {
  return within.getByRole("button", { name, exact: true }).click();
}

function fill(page: Page, label: string, text: string): Promise<void> {
  return page.getByLabel(label, { exact: true }).fill(text);
}

function see(within: Page | Locator, text: string | RegExp): Promise<void> {
  return within.getByText(text, { exact: true }).waitFor();
}

function stat(page: Page, name: string): Locator {
  return page.getByRole("group", { name }).locator("strong");
}

function problemBeside(page: Page, label: string): Promise<string> {
  const invalid = page.getByLabel(label, { exact: true }).and(page.locator("[aria-invalid=true]:focus"));
  return invalid.locator("+ small").innerText();
}

/** Lets the server handle the first such operation, then drops its answer. */
async function loseFirstAnswer(page: Page, operationName: string): Promise<void> {
  let lost = false;
  await page.route("**/graphql", async (route) => {
    if (lost || !route.request().postData()?.includes(`"${operationName}"`)) return route.fallback();
    lost = true;
    await route.fetch();
    await route.abort();
  });
}

async function pay(orderId: string): Promise<string> {
  const { payOrder } = await server.request<{ payOrder: { order: { code: string } } }>(
    "mutation ($id: ID!, $ref: String!) { payOrder(id: $id, paymentReference: $ref) { order { code } } }",
    { id: orderId, ref: `pay-${orderId}` },
  );
  return payOrder.order.code;
}

test("an operator sets up a sale, with problems beside their fields and times in their zone", () =>
  withPage(
    async (page) => {
      await visit(page, "setup");
      await fill(page, "Name", " ");
      await fill(page, "Address", "外滩 18 号");
      await press(page, "Create shop");
      assert.ok(await problemBeside(page, "Name"));
      await fill(page, "Name", "老王面馆 🍜");
      await page.keyboard.press("Enter");

      await see(page, "For 老王面馆 🍜");
      await fill(page, "Title", "Noodles for two");
      await fill(page, "Price", "9.90");
      await fill(page, "Value", "30");
      await fill(page, "Begins", "2040-01-01T08:00");
      await fill(page, "Ends", "2040-01-01T09:00");
      await fill(page, "Stock", "0");
      await press(page, "Create sale");
      assert.ok(await problemBeside(page, "Stock"));
      await fill(page, "Stock", "25");
      await press(page, "Create sale");

      await see(page, "Upcoming");
      await see(stat(page, "Remaining"), "25");
      const { voucher } = await server.request<{ voucher: { sale: { beginsAt: string } } }>(
        "query ($id: ID!) { voucher(id: $id) { sale { beginsAt } } }",
        { id: page.url().split("/").at(-1) },
      );
      assert.equal(Date.parse(voucher.sale.beginsAt), Date.parse("2040-01-01T00:00Z"));

      await page.getByRole("link", { name: "Sales" }).click();
      await see(page.getByRole("row", { name: "Noodles for two" }), "Upcoming");
      await see(stat(page, "Mode"), "queued");
      await see(stat(page, "Queue"), "stream-group");
    },
    { timezoneId: "Asia/Shanghai" },
  ));

test("a rush sells a sale out, and a restock reopens it", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ stock: 200 });
    await visit(page, `sales/${voucherId}`);
    await see(page, "No orders yet");
    await see(stat(page, "Remaining"), "200");
    await page.locator("polygon.remaining[points*=',0 ']").waitFor({ state: "attached" });

    await server.rush(voucherId, 1000);
    await see(page, "Sold out");
    await see(stat(page, "Sold"), "200");
    await see(stat(page, "Pending"), "0");
    await see(page, /^peak [1-9]/);
    await page.locator("polygon.sold[points*='100,0 ']").waitFor();
    await press(page, "Next");
    await see(page, "Page 2");

    await press(page, "Restock");
    await fill(page, "Total stock", "100");
    await press(page, "Set stock");
    await page.getByRole("dialog").locator("[aria-invalid=true], [role=alert]").waitFor();
    await fill(page, "Total stock", "250");
    await press(page, "Set stock");
    await see(stat(page, "Remaining"), "50");

    await press(page, "Pause");
    await see(page, "Paused");
    await press(page, "Resume");
    await see(page, "Open");
  }));

test("a buyer buys, an operator marks it paid, and the till redeems the code once", () =>
  withPage(async (buyer) => {
    const { shopId, voucherId } = await server.createSale();
    await visit(buyer, `buy/${shopId}`);
    await press(buyer, "Buy now");
    await see(buyer, "It’s yours");

    const staff = await buyer.context().newPage();
    await visit(staff, `sales/${voucherId}`);
    await press(staff, "Mark paid");
    await fill(staff, "Payment reference", "pay-1");
    await staff.keyboard.press("Enter");
    await see(staff.getByRole("table"), "Paid");
    const code = await buyer.getByRole("code").innerText();

    await visit(staff, "till");
    await fill(staff, "Code", "no such code");
    await press(staff, "Redeem");
    await see(staff, "No order of this shop has that code.");
    await fill(staff, "Code", code.toLowerCase());
    await press(staff, "Redeem");
    await see(staff, "Redeemed");
    await see(buyer, "Used");
    await press(staff, "Redeem");
    await see(staff, /^It was already used/);
  }));

test("an order is pending, and not called a win, until a worker has written it", async () => {
  const api = await Server.start({ FLASHGATE_ROLE: "api" });
  const { shopId } = await api.createSale();
  await withPage(async (buyer) => {
    await buyer.goto(`${api.url}/console#/buy/${shopId}`);
    await press(buyer, "Buy now");
    await see(buyer, "Confirming…");
    const staff = await buyer.context().newPage();
    await staff.goto(`${api.url}/console`);
    await see(stat(staff, "Backlog"), "1");

    api.startWorker();
    await see(buyer, "It’s yours");
    await see(stat(staff, "Backlog"), "0");
  });
});

test("an operator filters orders, cancels one and refunds another", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ stock: 2 });
    await server.buy(voucherId, "ada");
    await pay(await server.buy(voucherId, "grace"));
    const [ada, grace] = [page.getByRole("row", { name: "ada" }), page.getByRole("row", { name: "grace" })];
    await visit(page, `sales/${voucherId}`);
    await ada.waitFor();

    await page.getByLabel("Status").selectOption("Paid");
    await ada.waitFor({ state: "detached" });
    await press(grace, "Refund");
    await press(page, "Record refund");
    await see(page, "No orders match");

    await page.getByLabel("Status").selectOption("");
    await see(grace, "Refunded");
    await fill(page, "Exact buyer id", "ada");
    await grace.waitFor({ state: "detached" });
    await press(ada, "Cancel");
    await press(page, "Cancel order");
    await see(ada, "Cancelled");
    await see(stat(page, "Remaining"), "2");
  }));

test("the countdown follows the server's clock, not the device's", () =>
  withPage(async (page) => {
    await page.clock.setSystemTime(Date.now() + 3 * 60 * 60 * 1000);
    await visit(page, "buy");
    const { shopId } = await server.createSale({ beginsInMs: 6000 });
    await visit(page, `buy/${shopId}`);
    await see(page.getByRole("timer"), /^Starts in 00:00:0\d/);
    assert.ok(await page.getByRole("button", { name: "Not started" }).isDisabled());
    await see(page.getByRole("timer"), /^Ends in 00:59/);
    await press(page, "Buy now");
    await see(page, "It’s yours");
  }));

test("a purchase whose answer is lost is retried, and makes one order", () =>
  withPage(
    async (page) => {
      const { shopId } = await server.createSale({ stock: 5 });
      await loseFirstAnswer(page, "Seckill");
      await visit(page, `buy/${shopId}`);
      await press(page, "Buy now");
      await see(page, "It’s yours");
      await page.reload();
      await see(page, "It’s yours");
      await see(page, "4 left");
    },
    { provokes: /ERR_FAILED/ },
  ));

test("a redemption whose answer is lost still ends as redeemed", () =>
  withPage(
    async (page) => {
      const { shopId, voucherId } = await server.createSale();
      const code = await pay(await server.buy(voucherId, "ada"));
      await loseFirstAnswer(page, "Redeem");
      await visit(page, "till");
      await press(page, "Sign out");
      await fill(page, "Token", await server.token("cashier", `till:${shopId}`));
      await press(page, "Sign in");
      await fill(page, "Code", code);
      await press(page, "Redeem");
      await see(page, "Redeemed");
    },
    { provokes: /ERR_FAILED/ },
  ));

test("a dropped socket is announced, and the page catches up", () =>
  withPage(
    async (page) => {
      const { voucherId } = await server.createSale();
      const sockets: WebSocketRoute[] = [];
      let online = true;
      await page.routeWebSocket("**/graphql", async (socket) => {
        if (online) sockets.push(socket.connectToServer());
        else await socket.close({ code: 4000 });
      });
      await visit(page, `sales/${voucherId}`);
      await server.buy(voucherId, "ada");
      await see(stat(page, "Sold"), "1");

      online = false;
      for (const socket of sockets) await socket.close({ code: 4000 });
      await see(page, /^Reconnecting/);
      await server.buy(voucherId, "grace");
      online = true;
      await see(stat(page, "Sold"), "2");
      assert.equal(await page.getByText("Reconnecting").count(), 0);
    },
    { provokes: /already in CLOSING or CLOSED state/ },
  ));

test("an unreachable server is announced over the last good data, until it is back", () =>
  withPage(
    async (page) => {
      await visit(page, "sales");
      await see(stat(page, "Mode"), "queued");
      await page.route("**/graphql", (route) => route.abort());
      const alerts = page.getByRole("alert").filter({ hasText: "cannot be reached" });
      await alerts.nth(1).waitFor();
      assert.equal(await stat(page, "Mode").innerText(), "queued");
      await page.unroute("**/graphql");
      await alerts.first().waitFor({ state: "detached" });
    },
    { provokes: /ERR_FAILED/ },
  ));

test("without a dev session, only a good token signs in", () =>
  withPage(
    async (page) => {
      const token = await server.token("olive", "admin");
      await page.route("**/session.json", (route) => route.fulfill({ json: {} }));
      await visit(page, "sales");
      await fill(page, "Token", "hunter2");
      await press(page, "Sign in");
      assert.match(await problemBeside(page, "Token"), /not a token/);

      await fill(page, "Token", token.replace(/[^.]+$/, "A".repeat(43)));
      await press(page, "Sign in");
      await see(page, /^The server refused the token/);

      await fill(page, "Token", token);
      await press(page, "Sign in");
      await see(stat(page, "Mode"), "queued");
      await page.reload();
      await see(page, "olive");
    },
    { provokes: /401/ },
  ));

test("hostile names stay text, and fit a phone", () =>
  withPage(
    async (page) => {
      const hostile = `<img id=injected src=x onerror=alert(1)><script>alert(2)</script>${"W".repeat(30)}`;
      const { shopId, voucherId } = await server.createSale({ shop: hostile, title: hostile });
      await server.buy(voucherId, hostile);

      const response = await page.goto(`${server.url}/console`);
      assert.match(response?.headers()["content-security-policy"] ?? "", /default-src 'self'/);
      const showings = { sales: 2, [`sales/${voucherId}`]: 3, [`setup/${shopId}`]: 1, [`buy/${shopId}`]: 2 };
      for (const [route, count] of Object.entries(showings)) {
        await visit(page, route);
        await page.reload();
        await page.getByRole("main").getByText(hostile).nth(count - 1).waitFor();
        assert.equal(await page.locator("#injected, main script").count(), 0, route);
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, route);
      }
    },
    { viewport: { width: 360, height: 740 } },
  ));
