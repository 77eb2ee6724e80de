import type { Locator, Page, Route } from "playwright-core";
import type { Server } from "./server";

type Within = Page | Locator;

export async function visit(page: Page, server: Server, route: string): Promise<void> {
  await page.goto(`${server.url}/console#/${route}`);
}

/** The console takes two presses in quick succession for one. */
export async function settled(within: Within): Promise<void> {
  await ("page" in within ? within.page() : within).locator("html:not([data-holding])").waitFor();
}

export function button(within: Within, name: string): Locator {
  return within.getByRole("button", { name, exact: true });
}

export async function press(within: Within, name: string): Promise<void> {
  await button(within, name).click({ trial: true });
  await settled(within);
  await button(within, name).click();
}

export function follow(within: Within, name: string): Promise<void> {
  return within.getByRole("link", { name, exact: true }).click();
}

export function field(within: Within, label: string): Locator {
  return within.getByLabel(new RegExp(`^${label}( \\(optional\\))?$`));
}

export async function fill(within: Within, texts: Record<string, string>): Promise<void> {
  for (const [label, text] of Object.entries(texts)) await field(within, label).fill(text);
}

export function see(within: Within, text: string | RegExp): Promise<void> {
  return within.getByText(text, { exact: true }).filter({ visible: true }).first().waitFor();
}

export function seeNo(within: Within, text: string | RegExp): Promise<void> {
  return within.getByText(text, { exact: true }).filter({ visible: true }).first().waitFor({ state: "detached" });
}

export function stat(page: Page, name: string): Locator {
  return page.getByRole("group", { name, exact: true }).locator("strong");
}

export function problemBeside(page: Page, label: string): Promise<string> {
  return field(page, label).and(page.locator("[aria-invalid=true]")).locator("+ small").innerText();
}

export async function signIn(page: Page, token: string): Promise<void> {
  await press(page, "Sign out");
  await fill(page, { Token: token });
  await press(page, "Sign in");
}

/** Hands each request for the operation to `handle`, until the function that it returns is called. */
export async function intercept(
  page: Page,
  operation: string,
  handle: (route: Route) => Promise<void>,
): Promise<() => void> {
  let isOn = true;
  await page.route("**/graphql", (route) => {
    const { operationName } = route.request().postDataJSON() as { operationName: string };
    return isOn && operationName === operation ? handle(route) : route.fallback();
  });
  return () => (isOn = false);
}

/** The server gets these requests, and the page none of their answers. */
export function loseAnswers(page: Page, operation: string, most = Infinity): Promise<() => void> {
  let lost = 0;
  return intercept(page, operation, (route) =>
    lost++ < most ? route.fetch().then(() => route.abort()) : route.fallback(),
  );
}

/** The first such request waits until the function that it returns is called. */
export async function delay(page: Page, operation: string): Promise<() => void> {
  let release = (): void => undefined;
  const released = new Promise<void>((resolve) => (release = resolve));
  const stop = await intercept(page, operation, async (route) => {
    stop();
    await released;
    await route.fallback();
  });
  return release;
}

export const PHONE = { viewport: { width: 360, height: 640 } };

export function inMs(ms: number): string {
  return new Date(Date.now() + ms).toISOString();
}

export async function isOnScreen(locator: Locator): Promise<void> {
  await locator.page().waitForFunction(
    (it) => {
      const { top, bottom, left, right } = it.getBoundingClientRect();
      return bottom > 0 && top < innerHeight && left >= 0 && right <= innerWidth;
    },
    await locator.elementHandle(),
  );
}
