import assert from "node:assert/strict";
import { test } from "node:test";

import { startBrowser } from "../support/browser";
import { button, field, fill, follow, inMs, press, see, seeNo, visit } from "../support/console";
import { Server } from "../support/server";

const withPage = await startBrowser();
const server = await Server.start();

const HOUR_MS = 3_600_000;

test("the home page has what is on, soon and near, and one subscription keeps it live", async () => {
  const own = await Server.start();
  const place = { longitude: 10.75, latitude: 59.91 };
  const { shopId, voucherId } = await own.createSale({ title: "Fika", sale: { endsAt: inMs(600_000) } });
  const later = await own.createSale({ title: "Later", beginsInMs: 60_000 });
  await own.change(`updateShop(id: ${shopId}, input: { location: { longitude: 10.75, latitude: 59.92 } })`);
  await withPage(
    async (page) => {
      let subscriptions = 0;
      page.on("websocket", (socket) =>
        socket.on("framesent", ({ payload }) => (subscriptions += +payload.includes('"subscribe"'))),
      );
      const [now, soon, near] = ["On now", "Coming soon", "Near me"].map((name) => page.getByRole("region", { name }));
      await visit(page, own, "home");
      await see(soon!, "Later");
      await own.buy(voucherId, "ada");
      await see(now!.getByRole("article", { name: "Fika" }), "9 left");
      await own.change(`updateSale(voucherId: ${later.voucherId}, input: { beginsAt: "${inMs(-1000)}" })`);
      await see(now!, "Later");
      assert.equal(subscriptions, 1);

      await press(page, "Use my location");
      await see(near!, "Test Kitchen · 1.1 km");
      assert.equal(await near!.getByRole("article").count(), 1);
    },
    { geolocation: place, permissions: ["geolocation"] },
  );
});

test("the shop page hears of changes, and does not poll for them", () =>
  withPage(async (page) => {
    const { shopId, voucherId } = await server.createSale();
    await page.clock.install();
    await visit(page, server, `buy/${shopId}`);
    await see(page, "10 left");
    await server.buy(voucherId, "ada");
    await see(page, "9 left");
    let loads = 0;
    page.on("request", (request) => (loads += +!!request.postData()?.includes("query ShopVouchers")));
    await page.clock.runFor(6000);
    await server.buy(voucherId, "grace");
    await see(page, "8 left");
    assert.equal(loads, 0);
  }));

test("a campaign is set up and reviewed, and the browser's Back leads to the form as it was", () =>
  withPage(async (page) => {
    const [shopId, branchId] = [await server.createShop("Head office"), await server.createShop("Harbour branch")];
    await visit(page, server, `setup/${shopId}`);
    await fill(page, {
      Title: "Daily",
      Price: "1",
      Value: "2",
      Currency: "USD",
      Stock: "30",
      "Most for one buyer": "2",
      "Further tries": "1",
    });
    await fill(page, { Begins: "2040-01-01T08:00", Ends: "2040-01-03T08:00", "Find a branch": "harbour" });
    await field(page, "Harbour branch · 1 Test Street").check();
    await press(page, "Add a wave");
    await fill(page, { "Wave 1 comes": "2040-01-02T08:00", "Units in wave 1": "10" });
    await press(page, "Review");
    await see(page, "Is this right?");
    for (const text of ["Harbour branch · 1 Test Street", "Most for one buyer", "Further tries", /^Jan 2, 2040/])
      await see(page, text);
    await page.goBack();
    assert.equal(await field(page, "Units in wave 1").inputValue(), "10");
    await press(page, "Review");
    await press(page, "Create voucher");
    await see(page, "of 30, with 10 in waves");
    assert.deepEqual(
      await server.voucher(page.url().split("/").at(-1)!, "alsoAt { id } sale { perBuyer retries waves { units } }"),
      {
        alsoAt: [{ id: branchId }],
        sale: { perBuyer: 2, retries: 1, waves: [{ units: 10 }] },
      },
    );
  }));

test("a buyer sees the branches and the next wave, and takes two, which staff mark paid at once", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({
      voucher: { alsoAt: [await server.createShop("Uptown")] },
      sale: { perBuyer: 2, waves: [{ at: inMs(HOUR_MS / 2), units: 4 }] },
    });
    await visit(page, server, `voucher/${voucherId}`);
    await see(page, "Uptown");
    await see(page, /^4 more in 00:29/);
    await field(page, "Quantity").selectOption("2");
    await press(page, "Buy now");
    await page.getByText("It’s yours").nth(1).waitFor();
    assert.equal(await button(page, "Buy more").count(), 0);

    const staff = await page.context().newPage();
    await visit(staff, server, `sales/${voucherId}`);
    await press(staff.getByRole("row", { name: "buyer-1" }).first(), "Mark paid");
    await staff.getByRole("dialog").getByRole("checkbox").check();
    await see(staff, "The buyer has paid $39.80, and gets a code for each order.");
    await fill(staff.getByRole("dialog"), { "Payment reference": "both" });
    await press(staff, "Record payment");
    await page.getByRole("img", { name: "QR code" }).nth(1).waitFor();
  }));

test("a buyer gets a second try, and no third", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ sale: { retries: 1 } });
    await visit(page, server, `voucher/${voucherId}`);
    for (const name of ["Buy now", "Buy again"]) {
      await press(page, name);
      await see(page, "It’s yours");
      const id = (
        await page
          .getByText(/^Order \d+$/)
          .last()
          .innerText()
      ).split(" ")[1]!;
      await server.change(`cancelOrder(id: "${id}")`);
      await seeNo(page, "It’s yours");
    }
    await page.reload();
    await page.getByText("Cancelled").nth(1).waitFor();
    assert.equal(await page.getByRole("button", { name: /^Buy/ }).count(), 0);
  }));

test("a code past its time has lapsed", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ voucher: { validity: { days: 1 } } });
    await server.codeFor(voucherId, "buyer-1");
    await visit(page, server, `voucher/${voucherId}`);
    await see(page, "Show this code at the till.");
    await server.sql(`UPDATE orders SET paid_at = paid_at - INTERVAL 2 DAY WHERE voucher_id = ${voucherId}`);
    await page.reload();
    await see(page, "Lapsed");
    assert.equal(await page.locator(".good, [aria-label='QR code']").count(), 0);
  }));

test("the check of a draw agrees with what happened to the entry", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ stock: 1, beginsInMs: 600_000, sale: { draw: {} } });
    const buyers = ["ada", "grace"].map((sub) => server.sign({ sub }));
    for (const token of buyers)
      await server.request(`mutation { joinLine(voucherId: ${voucherId}) { outcome } }`, {}, token);
    await server.change(`updateSale(voucherId: ${voucherId}, input: { beginsAt: "${inMs(2000)}" })`);
    await visit(page, server, `sales/${voucherId}?list=line`);
    const winner = await page.getByRole("row", { name: "Won" }).innerText();

    await page.evaluate(
      (token) => sessionStorage.setItem("token:buyer", token),
      buyers[winner.includes("ada") ? 1 : 0]!,
    );
    await visit(page, server, `voucher/${voucherId}`);
    await page.getByText("Check the draw").click();
    await see(page, /was not drawn\. It keeps your place on the waiting list\.$/);
    await server.change(`updateSale(voucherId: ${voucherId}, input: { stock: 2 })`);
    await see(page, /was not drawn\. You got your order later, from the waiting list\.$/);
  }));

test("an admin blocks a voucher, its history tells, and a buyer is erased", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale();
    const id = await server.buy(voucherId, "forget-me");
    await visit(page, server, `sales/${voucherId}`);
    await press(page, "Block");
    await press(page, "Block it");
    await see(page, "Blocked");
    await press(page, "List it");
    await see(page, "An admin has blocked this voucher, so it cannot be listed or deleted.");
    await follow(page, "Its history");
    await see(page.getByRole("region", { name: "History" }), "No → Yes");
    await see(page.getByRole("region", { name: "History" }), "$19.90");

    await visit(page, server, "orders?buyer=forget-me");
    await press(page, "Erase a buyer");
    await press(page, "Erase for good");
    await see(page, `Order ${id} can still be paid.`);
    await server.change(`cancelOrder(id: "${id}")`);
    await press(page, "Erase for good");
    await see(page, "The id “forget-me” was taken from 1 order and 0 entries.");
  }));
