import assert from "node:assert/strict";
import { test } from "node:test";
import { startBrowser } from "../support/browser";
import { button, follow, inMs, isOnScreen, PHONE, press, see, visit } from "../support/console";
import { Server } from "../support/server";

const withPage = await startBrowser();
const server = await Server.start();

test("the home page has pictures, and a way to every deal that a buyer can still get", () =>
  withPage(async (page) => {
    const [shopId, waves] = [await server.createShop("Many deals"), [{ at: inMs(600_000), units: 200 }]];
    for (let number = 1; number <= 7; number++) await server.createSale({ shopId, title: `Deal ${number}` });
    await server.createSale({ shopId, title: "Club", sale: { audience: { role: "member" }, endsAt: inMs(600_000) } });
    await server.createSale({ shopId, title: "Not yet", stock: 300, beginsInMs: 300_000, sale: { waves } });
    const daily = await server.createSale({ shopId, title: "Daily", stock: 201, sale: { waves } });
    const lined = await server.createSale({ shopId, title: "Lined", stock: 1, sale: { waitingList: true } });
    for (const { voucherId } of [daily, lined]) await server.buy(voucherId, "ada");

    await visit(page, server, "home");
    const [now, soon] = ["On now", "Coming soon"].map((name) => page.getByRole("region", { name }));
    await see(now!.getByRole("article", { name: "Club" }), "Members only");
    await see(soon!.getByRole("article", { name: "Daily" }), /^200 more in 00:09/);
    await see(soon!.getByRole("article", { name: "Not yet" }), "300 in all, 100 at the start");
    await see(page.getByRole("article", { name: "Lined" }), "Waiting list open");
    await press(now!, "Next");
    await see(now!, "Deal 7");
    const picture = await now!.getByRole("article", { name: "Tea for two" }).locator("img").elementHandle();
    await page.waitForFunction((it) => (it as HTMLImageElement).naturalWidth > 0, picture);
  }));

test("Near me names the nearest branch, and Back returns to it", () =>
  withPage(
    async (page) => {
      const branch = await server.createShop("Quay", {
        address: "5 Quay Road",
        location: { longitude: 10, latitude: 60 },
      });
      const shopId = await server.createShop("Head shop", { location: { longitude: 10, latitude: 60.3 } });
      await server.createSale({ shopId, title: "Chain deal", voucher: { alsoAt: [branch] } });
      await visit(page, server, "home");
      await press(page, "Use my location");
      const near = page.getByRole("region", { name: "Near me" });
      await see(near, "Quay · 0 km");
      await follow(near, "Chain deal");
      await see(page, "5 Quay Road");
      await page.goBack();
      await isOnScreen(near.getByRole("article"));
    },
    { ...PHONE, geolocation: { longitude: 10, latitude: 60 }, permissions: ["geolocation"] },
  ));

test("the seventh code is on screen after Next, and the language switch fits a phone", () =>
  withPage(async (page) => {
    for (let number = 1; number <= 7; number++)
      await server.codeFor((await server.createSale({ title: `Code ${number}` })).voucherId, "buyer-1");
    await visit(page, server, "mine");
    await press(page, "Next");
    await isOnScreen(page.getByRole("article", { name: "Code 1" }));
    assert.equal(await page.locator(".pager").evaluate((it) => it.style.marginTop), "");
    await visit(page, server, "sales");
    await see(page, "Queues");
    await isOnScreen(button(page, "中文"));
  }, PHONE));
