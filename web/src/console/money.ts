import type { MoneyFragment } from "../generated/graphql";
import { decimalsOf } from "./forms/numbers";

type Money = Pick<MoneyFragment, "amount" | "currency">;

/** The currencies of ISO 4217 that do not have two decimals. Browsers follow custom instead, and give HUF none. */
const UNUSUAL: [number, string][] = [
  [0, "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF"],
  [3, "BHD IQD JOD KWD LYD OMR TND"],
  [4, "CLF UYW"],
];

export function decimalsIn(currency: string): number {
  return UNUSUAL.find(([, codes]) => codes.split(" ").includes(currency))?.[0] ?? 2;
}

/** In the currency's smallest unit. The API gives all amounts of one currency the same decimals. */
function unitsOf({ amount }: Money): bigint {
  return BigInt(amount.replace(".", ""));
}

function withUnits(units: bigint, { amount, currency }: Money): Money {
  const decimals = decimalsOf(amount);
  const digits = (units < 0 ? -units : units).toString().padStart(decimals + 1, "0");
  const unsigned = decimals > 0 ? `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}` : digits;
  return { amount: `${units < 0 ? "-" : ""}${unsigned}`, currency };
}

export function times(money: Money, count: number): Money {
  return withUnits(unitsOf(money) * BigInt(count), money);
}

export function minus(money: Money, part: Money): Money {
  return withUnits(unitsOf(money) - unitsOf(part), money);
}

/** One exact sum for each currency. */
export function totals(amounts: Money[]): Money[] {
  const sums = new Map<string, Money>();
  for (const money of amounts) {
    const sum = sums.get(money.currency);
    sums.set(money.currency, sum ? withUnits(unitsOf(sum) + unitsOf(money), money) : money);
  }
  return [...sums.values()];
}

export function isZero({ amount }: Money): boolean {
  return Number(amount) === 0;
}
