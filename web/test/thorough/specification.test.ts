import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  assertScalarType,
  buildSchema,
  type ExecutionResult,
  getNullableType,
  executeSync,
  type GraphQLOutputType,
  isEnumType,
  isListType,
  isObjectType,
  Kind,
  parse,
  validate,
  valueFromASTUntyped,
} from "graphql";
import { Request } from "../support/documents";
import { Server } from "../support/server";

const REQUESTS = 1500;
const server = await Server.start({ FLASHGATE_MAX_COST: "100000000" });
const schema = buildSchema(readFileSync(new URL("../../../schema.graphql", import.meta.url), "utf8"));

function defineScalar(name: string, fits: (value: unknown) => boolean): void {
  const parseValue = (value: unknown): unknown => (fits(value) ? value : undefined);
  const scalar = assertScalarType(schema.getType(name));
  scalar.parseValue = parseValue;
  scalar.parseLiteral = (node) => (node.kind === Kind.ENUM ? undefined : parseValue(valueFromASTUntyped(node)));
}
defineScalar("DateTime", (value) => typeof value === "string" && /^\d{4}-.*Z$/.test(value));
defineScalar("Decimal", (value) => ["string", "number"].includes(typeof value) && /^[\d.]{1,28}$/.test(String(value)));

function sample(declared: GraphQLOutputType): unknown {
  const type = getNullableType(declared);
  if (isListType(type)) return [sample(type.ofType)];
  if (isEnumType(type)) return type.getValues()[0]?.name;
  return isObjectType(type) ? {} : 1;
}

/** What graphql-js answers when nothing is null and no resolver fails, and the mutations that it runs. */
function reference({ query, variables }: Request): ExecutionResult & { runs: string[] } {
  const runs: string[] = [];
  const document = parse(query);
  const errors = validate(schema, document);
  if (errors.length > 0) return { errors, runs };
  const result = executeSync({
    schema,
    document,
    variableValues: JSON.parse(variables) as Record<string, unknown>,
    fieldResolver: (_source, _args, _context, { parentType, fieldName, returnType }) => {
      if (parentType.name === "Mutation") runs.push(fieldName);
      return sample(returnType);
    },
  });
  return { ...result, runs };
}

async function send(query: string, variables = "{}"): Promise<ExecutionResult> {
  const response = await fetch(server.graphqlUrl, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${server.adminToken}` },
    body: `{"query": ${JSON.stringify(query)}, "variables": ${variables}}`,
  });
  return (await response.json()) as ExecutionResult;
}

/** The mutations in the log since the last call. It runs one of its own, to know that the log is complete. */
async function loggedRuns(number: number): Promise<string[]> {
  const mark = (at: number): string => `mark-${at}-`;
  await send(`mutation { deleteShop(id: "${mark(number)}") { deletedId } }`);
  const lines = (await server.logged(mark(number))).trimEnd().split("\n").slice(0, -1);
  const since = lines.slice(lines.findLastIndex((line) => line.includes("mark-")) + 1);
  return since.flatMap((line) => /mutation="(\w+)"/.exec(line)?.[1] ?? []);
}

/** The same keys in the same order, wherever the real data is not null. */
function assertSameShape(real: unknown, model: unknown, context: string): void {
  if (real === null) return;
  assert.equal(Array.isArray(real), Array.isArray(model), context);
  assert.equal(typeof real === "object", typeof model === "object", context);
  if (Array.isArray(real)) return real.forEach((item) => assertSameShape(item, (model as unknown[])[0], context));
  if (typeof real !== "object") return;
  assert.deepEqual(Object.keys(real), Object.keys(model as object), context);
  for (const [key, value] of Object.entries(real)) assertSameShape(value, (model as Record<string, unknown>)[key], context);
}

test("generated requests get the verdict, shape and mutations of graphql-js", { timeout: 240_000 }, async (t) => {
  const seen = { refused: 0, answered: 0, mutations: 0 };
  await server.buy("1", "tester");
  for (let number = 1; number <= REQUESTS; number++) {
    const request = new Request(schema, (number * 1_000_003) % 2_147_483_647);
    const [model, real] = [reference(request), await send(request.query, request.variables)];
    const context = [request.query, request.variables, JSON.stringify(model), JSON.stringify(real).slice(0, 2000)].join("\n");
    const runs = request.query.startsWith("mutation") ? await loggedRuns(number) : [];

    assert.equal(real.data === undefined, model.errors !== undefined, context);
    if (real.data === undefined) {
      assert.deepEqual([real.errors?.[0]?.extensions.code, runs], ["BAD_REQUEST", []], context);
      seen.refused++;
    } else if (real.data !== null) {
      assertSameShape(real.data, model.data, context);
      assert.deepEqual(runs, model.runs, context);
      seen.answered++;
      seen.mutations += runs.length;
    }
  }
  t.diagnostic(JSON.stringify(seen));
  assert.ok(Object.values(seen).every((count) => count > REQUESTS / 5), JSON.stringify(seen));
});
