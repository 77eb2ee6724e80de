import assert from "node:assert/strict";
import { test } from "node:test";
import { startBrowser } from "../support/browser";
import {
  button,
  field,
  fill,
  follow,
  inMs,
  isOnScreen,
  PHONE,
  press,
  problemBeside,
  see,
  seeNo,
  signIn,
  stat,
  visit,
} from "../support/console";
import { Server } from "../support/server";

const withPage = await startBrowser();
const server = await Server.start();

test("erasing 't Hooft leaves t Hooft, and the result names whom it was for", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale();
    for (const buyer of ["'t Hooft", "t Hooft"])
      await server.change(`cancelOrder(id: "${await server.buy(voucherId, buyer)}")`);
    await visit(page, server, "orders");
    await fill(page, { "Exact buyer id": "'t Hooft" });
    await page.getByRole("row", { name: /^t Hooft/ }).waitFor({ state: "detached" });
    await page.waitForURL(/Hooft/);
    await page.getByRole("row", { name: /^'t Hooft/ }).waitFor();
    await press(page, "Erase a buyer");
    await press(page, "Erase for good");
    await see(page, "The id “'t Hooft” was taken from 1 order and 0 entries.");

    await fill(page, { "Exact buyer id": "t Hooft" });
    await page.getByRole("row", { name: /^t Hooft/ }).waitFor();
    await seeNo(page, /^The id .* was taken/);
    await press(page, "Erase a buyer");
    await fill(page, { "Buyer id": "nobody" });
    await press(page, "Erase for good");
    assert.match(await problemBeside(page, "Buyer id"), /^No order or entry has exactly the id “nobody”/);
  }));

test("an admin blocks a shop, and a refusal goes with the block", () =>
  withPage(async (page) => {
    const { shopId, voucherId } = await server.createSale();
    await visit(page, server, `setup/${shopId}/shop`);
    await field(page, "Rating").waitFor();
    await press(page, "Block");
    await press(page, "Block it");
    await see(page, "Blocked");
    await visit(page, server, `sales/${voucherId}?list=history`);
    await see(page, "Its shop was blocked");
    await press(page, "List it");
    await see(page, /^An admin has blocked/);
    await server.change(`updateShop(id: ${shopId}, input: { blocked: false })`);
    await server.change(`updateVoucher(id: ${voucherId}, input: { blocked: false })`);
    await seeNo(page, /^An admin has blocked/);
  }));

test("a call-off brings what is owed on screen, and an ended sale offers no pause", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale();
    await server.codeFor(voucherId, "ada");
    await visit(page, server, `sales/${voucherId}`);
    await press(page, "Call off");
    await press(page, "Call it off for good");
    await isOnScreen(page.getByRole("link", { name: "Orders to refund" }));

    await visit(page, server, `sales/${(await server.createSale({ sale: { endsAt: inMs(-1000) } })).voucherId}`);
    await see(page, "Ended");
    assert.equal(await button(page, "Pause").or(button(page, "Restock")).count(), 0);
  }, PHONE));

test("a branch's manager gets no link to the chain's voucher, and no rating to change", () =>
  withPage(async (page) => {
    const branch = await server.createShop("Branch", { rating: 3 });
    await server.createSale({ shop: "Head", title: "Chain deal", voucher: { alsoAt: [branch] } });
    await visit(page, server, "sales");
    await signIn(page, await server.token("mia", `manager:${branch}`));
    await see(page, "Run by Head");
    assert.equal(await page.getByRole("link", { name: "Chain deal" }).count(), 0);

    await visit(page, server, `setup/${branch}/shop`);
    await fill(page, { Area: "Docks" });
    assert.equal(await field(page, "Rating").count(), 0);
    await press(page, "Save");
    await see(page, "For Branch");
    assert.deepEqual(await server.request(`{ shop(id: ${branch}) { area rating } }`), {
      shop: { area: "Docks", rating: 3 },
    });
  }));

test("whoever sees all orders chooses a shop for the report", () =>
  withPage(async (page) => {
    for (const shop of ["Counted", "Other"]) await server.codeFor((await server.createSale({ shop })).voucherId, "ada");
    await visit(page, server, "sales");
    await signIn(page, await server.token("pat", "payments"));
    await follow(page, "Report");
    await fill(page, { "Find a shop": "counted" });
    await field(page, "Shop").selectOption("Counted · 1 Test Street");
    await see(stat(page, "Paid"), "$19.90");
  }));
