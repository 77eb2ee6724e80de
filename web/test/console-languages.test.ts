import assert from "node:assert/strict";
import { test } from "node:test";
import CHINESE from "../src/console/i18n/zh-CN.json";
import { startBrowser } from "./support/browser";
import { button, field, fill, follow, PHONE, press, see, visit } from "./support/console";
import { Server } from "./support/server";

const withPage = await startBrowser();
const server = await Server.start();

const RULES = Array.from({ length: 8 }, (_, line) => `Rule ${line + 1}`).join("\n");

for (const [locale, say, pay] of [
  ["en-US", (text) => text, "Pay the shop $19.90 to get your code."],
  ["zh-CN", (text) => CHINESE[text], "向商家支付 US$19.90 即可获得券码。"],
] satisfies [string, (text: keyof typeof CHINESE) => string, string][]) {
  test(`on a phone in ${locale}, a buyer finds a sale and wins, and the till takes the code`, () =>
    withPage(
      async (page) => {
        const fits = async (): Promise<void> =>
          assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
        const sale = { endsAt: new Date(Date.now() + 600_000), perBuyer: 2 };
        const { shopId, voucherId } = await server.createSale({ title: locale, voucher: { rules: RULES }, sale });
        await visit(page, server, "home");
        await see(page.getByRole("region", { name: say("On now") }), locale);
        await fits();
        await follow(page, locale);
        await press(page, say("Buy now"));
        await see(page, pay);
        await fits();
        await server.codeFor(voucherId, "buyer-1");
        await follow(page, say("My vouchers"));
        const code = await page.getByRole("article", { name: locale }).getByRole("code").innerText();
        await see(page, say("Show this code at the till."));
        await fits();

        await visit(page, server, `till?shop=${shopId}`);
        for (const verdict of ["Redeemed", "Not redeemed"] as const) {
          await fill(page, { [say("Code")]: code });
          await press(page, say("Redeem"));
          const article = page.getByRole("region", { name: say("Verdicts") }).getByRole("article");
          await see(article, say(verdict));
          await page.waitForFunction(
            (it) => {
              const [{ top, bottom }, rules] = [it.getBoundingClientRect(), it.querySelector(".rules")!];
              return top > -1 && bottom < innerHeight + 1 && rules.scrollHeight <= rules.clientHeight;
            },
            await article.elementHandle(),
          );
          await fits();
        }
      },
      { locale, ...PHONE },
    ));
}

test("the switch changes words, dates and refusals, keeps what is typed, and is remembered", () =>
  withPage(async (page) => {
    const { voucherId } = await server.createSale({ sale: { endsAt: "2040-01-02T12:00:00Z" } });
    await visit(page, server, `sales/${voucherId}/voucher`);
    await fill(page, { Price: "1.50" });
    await press(page, "中文");
    assert.equal(await field(page, "售价").inputValue(), "1.50");
    await press(page, "保存");
    await see(page, /^活动已开放过或已有人报名/);

    await visit(page, server, `sales/${voucherId}`);
    await page.reload();
    await see(page, /2040年1月2日/);
    assert.equal(await page.locator("html").getAttribute("lang"), "zh-CN");
    await press(page, "English");
    await button(page, "Pause").waitFor();
    await see(page, /Jan 2, 2040/);
  }));
