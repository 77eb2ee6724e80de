import assert from "node:assert/strict";
import { test } from "node:test";
import { startBrowser } from "../support/browser";
import { field, fill, loseAnswers, press, problemBeside, see, seeNo, visit } from "../support/console";
import { Server } from "../support/server";

const withPage = await startBrowser();
const server = await Server.start();

const UTC = { timezoneId: "UTC" };
const AT = "2040-01-02T08:00:00Z";

async function saleWith(...units: number[]): Promise<string> {
  const sale = { endsAt: "2040-01-09T00:00:00Z", waves: units.map((units) => ({ at: AT, units })) };
  return (await server.createSale({ stock: 300, sale })).voucherId;
}

test("the second of two people who edit one wave is told, and can then replace the change", () =>
  withPage(async (page) => {
    const id = await saleWith(100);
    await visit(page, server, `sales/${id}/sale`);
    await fill(page, { "Units in wave 1": "120" });
    await server.change(`updateSale(voucherId: ${id}, input: { waves: [{ at: "${AT}", units: 50 }] })`);
    await press(page, "Review");
    await press(page, "Save");
    await see(page, /somebody else has changed: Waves\. Nothing was saved\./);
    assert.deepEqual(await server.voucher(id, "sale { waves { units } }"), { sale: { waves: [{ units: 50 }] } });
    await press(page, "Save");
    await see(page, "of 300, with 120 in waves");
  }, UTC));

test("so is the second to edit a title or a shop's name", () =>
  withPage(async (page) => {
    const { shopId, voucherId } = await server.createSale();
    for (const [route, label, theirs] of [
      [`sales/${voucherId}/voucher`, "Title", `updateVoucher(id: ${voucherId}, input: { title: "Theirs" })`],
      [`setup/${shopId}/shop`, "Name", `updateShop(id: ${shopId}, input: { name: "Theirs" })`],
    ] as const) {
      await visit(page, server, route);
      await fill(page, { [label]: "Mine" });
      await server.change(theirs);
      await press(page, "Save");
      await see(page, new RegExp(`somebody else has changed: ${label}\\.`));
    }
  }));

test("an edit of an audience that somebody has removed is not dropped in silence", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ sale: { audience: { role: "member" } } });
    await visit(page, server, `sales/${voucherId}/sale`);
    await fill(page, { "For everybody from": "2040-01-01T00:00" });
    await server.change(`updateSale(voucherId: ${voucherId}, input: { audience: null })`);
    await press(page, "Review");
    await press(page, "Save");
    await see(page, /somebody else has changed: Only for the role\./);
  }));

test("equal waves stay two, an error stands at its own wave, and emptying today's stock gets a warning", () =>
  withPage(async (page) => {
    const id = await saleWith(100, 100);
    await visit(page, server, `sales/${id}/sale`);
    await press(page, "Add a wave");
    await fill(page, { "Wave 3 comes": "2040-01-10T08:00", "Units in wave 3": "101" });
    await press(page, "Review");
    assert.match(await problemBeside(page, "Wave 3 comes"), /^Each wave must come after/);
    assert.match(await problemBeside(page, "Stock"), /at least 301\.$/);
    await fill(page, { Ends: "2040-01-11T08:00", "Units in wave 3": "100" });
    await seeNo(page, /^Each wave must come after/);
    await press(page, "Review");
    await see(page, "No unit is on sale until the next wave. To add units, raise the stock too.");
    await press(page, "Save");
    await see(page, "of 300, with 300 in waves");
  }, UTC));

test("a new shop is asked for its currency, its review comes only for a sound sale, and its next voucher keeps it", () =>
  withPage(async (page) => {
    const shopId = await server.createShop("Fresh");
    await visit(page, server, `setup/${shopId}`);
    await fill(page, {
      Title: "x".repeat(256),
      Price: "9.5",
      Value: "20",
      Begins: "2040-01-02T08:00",
      Ends: "2040-01-01T08:00",
    });
    await press(page, "Review");
    assert.equal(await problemBeside(page, "Currency"), "Fill this in.");
    assert.equal(await problemBeside(page, "Ends"), "The end must come after the beginning.");
    await fill(page, { Currency: "jpy", Ends: "2040-01-05T08:00" });
    await press(page, "Review");
    assert.equal(await problemBeside(page, "Price"), "JPY has no decimal places.");
    await press(page, "Add a wave");
    await fill(page, {
      Price: "9",
      "Wave 1 comes": "2040-01-03T08:00",
      "Units in wave 1": "60",
      Pictures: "not a url",
    });
    await press(page, "Review");
    await see(page.getByText("On sale at the start").locator("+ dd"), "40");
    await press(page, "Create voucher");
    assert.equal(await problemBeside(page, "Title"), "Use at most 255 characters.");
    assert.match(await problemBeside(page, "Pictures"), /^A picture needs an address/);
    await fill(page, { Title: "Ramen", Pictures: "/samples/noodles.svg" });
    await press(page, "Review");
    await press(page, "Create voucher");
    await see(page, "Upcoming");
    await visit(page, server, `setup/${shopId}`);
    assert.equal(await field(page, "Currency").inputValue(), "JPY");
  }));

test("a new voucher's form outlasts a reload, and still makes one voucher after a lost answer", () =>
  withPage(
    async (page) => {
      const shopId = await server.createShop("Reloaded");
      await visit(page, server, `setup/${shopId}`);
      await fill(page, {
        Title: "Kept",
        Price: "1",
        Value: "2",
        Currency: "EUR",
        Begins: "2040-01-01T08:00",
        Ends: "2040-01-05T08:00",
      });
      await field(page, "Waiting list").check();
      await field(page, "Draw").check();
      await field(page, "Draw").uncheck();
      await press(page, "Add a wave");
      await fill(page, { "Wave 1 comes": "2040-01-03T08:00", "Units in wave 1": "60" });
      const mend = await loseAnswers(page, "CreateVoucher");
      await press(page, "Review");
      await press(page, "Create voucher");
      await see(page, /may or may not have been done/);
      mend();
      await page.reload();
      await press(page, "Review");
      await press(page, "Create voucher");
      await see(page, "Upcoming");
      assert.deepEqual(
        await server.request(`{ shop(id: ${shopId}) { vouchers { nodes { title sale { waitingList withheld } } } } }`),
        {
          shop: { vouchers: { nodes: [{ title: "Kept", sale: { waitingList: true, withheld: 60 } }] } },
        },
      );
    },
    { provokes: /ERR_FAILED/ },
  ));

test("the thirteenth branch of one name is told by its address, and the history names it", () =>
  withPage(async (page) => {
    for (let number = 1; number <= 13; number++)
      await server.createShop("Same name", { address: `${number} High Street` });
    await visit(page, server, `sales/${await saleWith(10, 20)}/voucher`);
    await fill(page, { "Find a branch": "same name" });
    await field(page, "Same name · 2 High Street").check();
    await press(page, "Show more");
    await field(page, "Same name · 13 High Street").check();
    await press(page, "Save");
    await see(page, /^Same name · 2 High Street\s+Same name · 13 High Street$/);
    await page.getByRole("link", { name: "Its history" }).click();
    await see(page, "+ Same name");
    assert.match(await page.getByRole("region", { name: "History" }).innerText(), /^10 · Jan 2.*\n20 · Jan 2/m);
  }, UTC));

test("a switch to Chinese reaches times, zones, refusals and the review", () =>
  withPage(
    async (page) => {
      await visit(page, server, `sales/${await saleWith(100)}/sale`);
      await fill(page, { Stock: "many" });
      await press(page, "Review");
      await see(page, /^This is not a number/);
      await press(page, "中文");
      await see(page, "2040年1月2日 16:00 · 中国标准时间");
      assert.match(await problemBeside(page, "库存"), /\p{Script=Han}/u);
      await fill(page, { 库存: "400" });
      await page.keyboard.press("Enter");
      await see(page, "当前可售");
      await press(page, "English");
      await see(page, "On sale now");
    },
    { timezoneId: "Asia/Shanghai" },
  ));
