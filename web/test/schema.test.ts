import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { buildSchema, findBreakingChanges, type GraphQLSchema, isInputObjectType, isObjectType } from "graphql";

const ROOT = resolve(import.meta.dirname, "../..");
const read = (path: string): string => readFileSync(resolve(ROOT, path), "utf8");

/** Every argument and input field, with its default as JSON. */
function defaults(schema: GraphQLSchema): Map<string, string> {
  const inputs = Object.values(schema.getTypeMap()).flatMap((type) => {
    if (isInputObjectType(type)) return Object.values(type.getFields()).map((input) => ({ owner: type.name, input }));
    if (!isObjectType(type)) return [];
    return Object.values(type.getFields()).flatMap((field) =>
      field.args.map((input) => ({ owner: `${type.name}.${field.name}`, input })),
    );
  });
  return new Map(inputs.map(({ owner, input }) => [`${owner}.${input.name}`, JSON.stringify(input.defaultValue)]));
}

/** graphql-js takes a changed default for merely dangerous, and overlooks it in an input field. */
function breakingChanges(released: string, current: string): string[] {
  const [before, after] = [buildSchema(released), buildSchema(current)];
  const now = defaults(after);
  const changed = [...defaults(before)].filter(([name, value]) => now.has(name) && now.get(name) !== value);
  return [
    ...findBreakingChanges(before, after).map((change) => change.description),
    ...changed.map(([name]) => `${name} has another default.`),
  ];
}

/** Each has its upgrade step in CHANGELOG.md. */
const ANNOUNCED = [
  "Mutation.seckill.awaitConfirmation has another default.",
  "SaleInput.waitingList has another default.",
];

test("the schema breaks no client of any release, unannounced", () => {
  const formats = readdirSync(resolve(ROOT, "tests/formats")).filter((name) => /^\d+$/.test(name));
  assert.ok(formats.length > 0);
  for (const format of formats) {
    const breaks = breakingChanges(read(`tests/formats/${format}/schema.graphql`), read("schema.graphql"));
    assert.deepEqual(
      breaks.filter((change) => !ANNOUNCED.includes(change)),
      [],
    );
  }
});

test("the check finds each kind of break, and lets additions pass", () => {
  const released = read("tests/formats/1/schema.graphql");
  for (const [from, to, found] of [
    ["serverTime: DateTime!", "now: DateTime!", ["Query.serverTime was removed."]],
    ["sold: Int!", "sold: Int", ["Sale.sold changed type from Int! to Int."]],
    ["  TOO_LATE\n", "  LATE\n", ["TOO_LATE was removed from enum type UserErrorCode."]],
    ["hasSale: Boolean", "hasSale: Boolean!", ["VoucherFilter.hasSale changed type from Boolean to Boolean!."]],
    ["Boolean = false", "Boolean = true", ["Mutation.seckill.awaitConfirmation has another default."]],
    ["Int = 5000", "Int = 1000", ["NearInput.withinMeters has another default."]],
    ["hasSale: Boolean", "hasSale: Boolean = true", ["VoucherFilter.hasSale has another default."]],
    ["serverTime: DateTime!", "serverTime(zone: String): DateTime! uptime: Int", []],
  ] as const) {
    assert.ok(released.includes(from), from);
    assert.deepEqual(breakingChanges(released, released.replace(from, to)), found);
  }
});
