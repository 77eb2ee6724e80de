import assert from "node:assert/strict";
import { after, test } from "node:test";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { startBrowser } from "../support/browser";
import { field, fill, follow, press, problemBeside, see, seeNo, stat, visit } from "../support/console";
import { Server } from "../support/server";

const withPage = await startBrowser();
const server = await Server.start();

test("an operator sets up a sale, with problems beside their fields, a review, and times in their zone", () =>
  withPage(
    async (page) => {
      await visit(page, server, "setup");
      await fill(page, { Name: " ", Address: "外滩 18 号" });
      await press(page, "Create shop");
      assert.ok(await problemBeside(page, "Name"));
      await fill(page, { Name: "\u200b 老王面馆 🍜 " });
      await page.keyboard.press("Enter");

      await see(page, "For 老王面馆 🍜");
      await fill(page, {
        Title: "Noodles for two",
        Rules: "Weekdays.\nNo change.",
        Price: "9.90",
        Value: "30",
        Currency: "USD",
      });
      await fill(page, { Begins: "2040-01-01T08:00", Ends: "2040-01-01T09:00", "Usable for days": "30" });
      await field(page, "Draw").check();
      await field(page, "Waiting list").check();
      await fill(page, { "Only for the role": "member", Stock: "0" });
      await page.keyboard.press("Enter");
      assert.equal(await problemBeside(page, "Stock"), "Must be at least 1.");
      await fill(page, { Stock: "25" });
      await seeNo(page, "Must be at least 1.");
      await press(page, "Review");
      await see(page, "$9.90");
      await press(page, "Create voucher");

      await see(page, "Upcoming");
      await see(stat(page, "Remaining"), "25");
      assert.match(await page.getByRole("region", { name: "Terms" }).innerText(), /Weekdays\.\nNo change\./);
      const fields = "validity { days } sale { beginsAt waitingList audience { role } draw { entrants } }";
      assert.deepEqual(await server.voucher(page.url().split("/").at(-1)!, fields), {
        validity: { days: 30 },
        sale: {
          beginsAt: "2040-01-01T00:00:00Z",
          waitingList: true,
          audience: { role: "member" },
          draw: { entrants: 0 },
        },
      });
      await press(page, "Pause");
      await see(page, "Paused");
      await see(page, "Upcoming");

      await follow(page, "Sales");
      await see(page.getByRole("row", { name: "Noodles for two" }), "Paused");
      await see(stat(page, "Mode"), "queued");
      await see(stat(page, "Queue"), "stream-group");
    },
    { timezoneId: "Asia/Shanghai" },
  ));

test("a draft is corrected, given a sale and deleted, and an edit undoes nobody else's", () =>
  withPage(async (page) => {
    await visit(page, server, `setup/${await server.createShop("Drafty")}`);
    await fill(page, { Title: "Tpyo", Price: "5", Value: "10", Currency: "USD" });
    await field(page, "Flash sale").uncheck();
    await field(page, "Keep as a draft").check();
    await press(page, "Review");
    await press(page, "Create voucher");
    await see(page, "Unlisted");
    const id = page.url().split("/").at(-1)!;

    await follow(page, "Edit voucher");
    await fill(page, { Title: "Typo", Price: "6" });
    await server.change(`updateVoucher(id: ${id}, input: { subtitle: "By a colleague" })`);
    await press(page, "Save");
    await follow(page, "Add a sale");
    await fill(page, { Begins: "2040-01-01T08:00", Ends: "2040-01-01T09:00" });
    await press(page, "Review");
    await press(page, "Add sale");
    await follow(page, "Edit sale");
    await fill(page, { "Minutes to pay": "15" });
    await press(page, "Review");
    await press(page, "Save");
    await see(page, "15 min");
    assert.deepEqual(await server.voucher(id, "title subtitle listed price { amount }"), {
      title: "Typo",
      subtitle: "By a colleague",
      listed: false,
      price: { amount: "6.00" },
    });

    await press(page, "Delete");
    await press(page, "Delete voucher");
    await page.getByRole("heading", { name: "Sales" }).waitFor();
    assert.equal(await server.voucher(id, "id"), null);
  }));

test("a shop and its type are edited and deleted", () =>
  withPage(async (page) => {
    const id = await server.createShop("Short-lived");
    await visit(page, server, "setup");
    await press(page, "New type");
    await fill(page.getByRole("dialog"), { Name: "Bakry" });
    await press(page, "Create type");
    await press(page.getByRole("row", { name: "Bakry" }), "Edit");
    await fill(page.getByRole("dialog"), { Name: "Bakery" });
    await press(page, "Save");
    await page.getByRole("row", { name: "Bakery" }).waitFor();

    await visit(page, server, `setup/${id}/shop`);
    await page.getByRole("heading", { name: "Edit Short-lived" }).waitFor();
    await field(page, "Type").selectOption("Bakery");
    await fill(page, { Latitude: "30.274", Longitude: "-120.155" });
    await press(page, "Save");
    await follow(page, "Edit shop");
    assert.deepEqual(await server.request(`{ shop(id: ${id}) { type { name } location { latitude longitude } } }`), {
      shop: { type: { name: "Bakery" }, location: { latitude: 30.274, longitude: -120.155 } },
    });
    await press(page, "Delete");
    await press(page, "Delete shop");
    await press(page.getByRole("row", { name: "Bakery" }), "Delete");
    await press(page, "Delete type");
    await seeNo(page, "Bakery");
    await seeNo(page, "Short-lived");
  }));

test("a rush sells a sale out, its curve is there for a latecomer, and a restock reopens it", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ stock: 200 });
    await visit(page, server, `sales/${voucherId}`);
    await see(page, "No orders yet");
    await see(stat(page, "Remaining"), "200");

    await server.rush(voucherId, 1000);
    await see(page, "Sold out");
    await see(stat(page, "Sold"), "200");
    await see(stat(page, "Pending"), "0");
    const chart = page.getByRole("img", { name: /^200 sold in/ });
    await chart.waitFor();
    const seenLive = await page.getByRole("group", { name: "Time to sell out" }).innerText();
    assert.match(seenLive, /\d s\s*peak [1-9]/);
    await page.reload();
    await chart.waitFor();
    assert.equal(await page.getByRole("group", { name: "Time to sell out" }).innerText(), seenLive);

    await press(page, "Restock");
    await fill(page, { "Total stock": "100" });
    await press(page, "Set stock");
    assert.equal(await problemBeside(page, "Total stock"), "Pause the sale before lowering its stock.");
    await fill(page, { "Total stock": "250" });
    await press(page, "Set stock");
    await see(stat(page, "Remaining"), "50");

    await press(page, "Pause");
    await see(page, "Paused");
    await press(page, "Resume");
    await see(page, "Open");
  }));

test("an operator filters orders, cancels one and refunds another", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ stock: 2, sale: { paymentWindowSeconds: 900 } });
    await server.buy(voucherId, "ada");
    await server.codeFor(voucherId, "grace");
    const [ada, grace] = [page.getByRole("row", { name: "ada" }), page.getByRole("row", { name: "grace" })];
    await visit(page, server, `sales/${voucherId}`);
    await see(ada, /^Pay by /);

    await field(page, "Status").selectOption("Paid");
    await ada.waitFor({ state: "detached" });
    await press(grace, "Refund");
    await press(page, "Record refund");
    await see(page, "No orders match");

    await field(page, "Status").selectOption("");
    await see(grace, "Refunded");
    await fill(page, { "Exact buyer id": " ada " });
    await grace.waitFor({ state: "detached" });
    await press(ada, "Cancel");
    await press(page, "Cancel order");
    await see(ada, "Cancelled");
    await see(stat(page, "Remaining"), "2");
  }));

test("an order is found by its id or its payment, and its scan undone", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale();
    const other = await server.buy(voucherId, "ada");
    await server.change(`redeemOrder(code: "${await server.codeFor(voucherId, "grace")}")`);
    await visit(page, server, "orders");
    await see(page, other);
    await fill(page, { "Payment reference": `pay-${voucherId}-grace` });
    await seeNo(page, other);
    await press(page, "Undo scan");
    await fill(page, { Reason: "Wrong table" });
    await press(page, "Undo the scan");
    await see(page.getByRole("table"), "Paid");

    await fill(page, { "Order id": `'${other}` });
    await see(page.getByRole("row", { name: "ada" }), "Confirmed");
    await fill(page, { "Order id": "no such id" });
    await see(page, "You have no order with that id");
  }));

test("a sale is called off, and the books show what to refund", () =>
  withPage(async (page) => {
    const { shopId, voucherId } = await server.createSale({ title: "Doomed" });
    await server.buy(voucherId, "ada");
    await server.codeFor(voucherId, "grace");
    await visit(page, server, `sales/${voucherId}`);
    await press(page, "Call off");
    await press(page, "Call it off for good");
    await see(page, "Called off");
    await see(page.getByRole("row", { name: "ada" }), "Cancelled");
    await see(page, "$19.90 is owed, for 1 paid order.");
    await follow(page, "Orders to refund");
    await page.getByRole("row", { name: "ada" }).waitFor({ state: "detached" });

    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download CSV")]);
    const rows = (await readFile(await download.path(), "utf8")).trim().split("\n");
    assert.deepEqual(
      rows.map((row) => /grace/.test(row)),
      [false, true],
    );

    await visit(page, server, `report?shop=${shopId}&from=2020-01-01`);
    assert.match(
      await page.getByRole("row", { name: "Doomed" }).innerText(),
      /2 confirmed.*\$19\.90\s+1 paid\s+\$0\.00/s,
    );
  }));

test("an admin sees that webhooks fail", async () => {
  const endpoint = createServer((_, response) => response.writeHead(500).end()).listen(0, "127.0.0.1");
  after(() => endpoint.close());
  await once(endpoint, "listening");
  const sender = await Server.start({
    FLASHGATE_WEBHOOK_URL: `http://127.0.0.1:${(endpoint.address() as AddressInfo).port}`,
    FLASHGATE_WEBHOOK_SECRET: `whsec_${Buffer.alloc(32, 1).toString("base64")}`,
  });
  await withPage(async (page) => {
    await visit(page, sender, "sales");
    await see(stat(page, "Webhooks waiting"), "0");
    await sender.buy((await sender.createSale()).voucherId, "ada");
    await see(stat(page, "Webhooks waiting"), "1");
    await see(page, /^Last webhook error: .*500/);
  });
});

test("every list keeps its filter, search and page through Back and a reload", () =>
  withPage(async (page) => {
    const { shopId, voucherId } = await server.createSale({ stock: 15, title: "Paged 0", shop: "Paged shop 0" });
    await server.rush(voucherId, 15);
    for (let number = 1; number <= 21; number++) await server.createSale({ shopId, title: `Paged ${number}` });
    for (let number = 1; number <= 10; number++) await server.createShop(`Paged shop ${number}`);

    const lists: [string, Record<string, string>, Record<string, string>][] = [
      ["sales", { "Find a title": "paged" }, { Show: "current" }],
      [`sales/${voucherId}`, {}, { Status: "CONFIRMED" }],
      ["orders", {}, { Status: "CONFIRMED" }],
      ["setup", { "Find a shop": "paged" }, {}],
      ["buy", { "Find a shop": "paged" }, {}],
      [`buy/${shopId}`, {}, {}],
    ];
    for (const [route, texts, choices] of lists) {
      await visit(page, server, route);
      await page.reload();
      await fill(page, texts);
      for (const text of Object.values(texts)) await page.waitForURL(new RegExp(`=${text}`));
      for (const [label, value] of Object.entries(choices)) await field(page, label).selectOption(value);
      await press(page, "Next");
      await see(page, "Page 2");
      await page.getByRole("link", { name: /’s view/ }).click();
      await page
        .getByRole("heading", { name: route.startsWith("buy") ? "Sales" : "Flash sales", exact: true })
        .waitFor();
      await page.goBack();
      await see(page, "Page 2");
      await page.reload();
      await see(page, "Page 2");
      for (const [label, value] of Object.entries({ ...texts, ...choices })) {
        assert.equal(await field(page, label).inputValue(), value, route);
      }
    }
  }));

test("hostile names stay text, and fit a phone", () =>
  withPage(
    async (page) => {
      const hostile = `<img id=injected src=x onerror=alert(1)><script>alert(2)</script>${"W".repeat(30)}`;
      const { shopId, voucherId } = await server.createSale({ shop: hostile, title: hostile });
      await server.buy(voucherId, hostile);

      const response = await page.goto(`${server.url}/console`);
      assert.match(response?.headers()["content-security-policy"] ?? "", /default-src 'self'/);
      const showings = {
        sales: 2,
        [`sales/${voucherId}`]: 4,
        orders: 2,
        report: 2,
        [`setup/${shopId}`]: 1,
        [`buy/${shopId}`]: 2,
      };
      for (const [route, count] of Object.entries(showings)) {
        await visit(page, server, route);
        await page.reload();
        await page
          .getByRole("main")
          .getByText(hostile)
          .nth(count - 1)
          .waitFor();
        assert.equal(await page.locator("#injected, main script").count(), 0, route);
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, route);
      }
    },
    { viewport: { width: 360, height: 740 } },
  ));
