import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { test } from "node:test";
import { ApolloClient, ApolloLink, HttpLink, type InMemoryCache } from "@apollo/client";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import type { TypedDocumentNode } from "@graphql-typed-document-node/core";
import {
  buildSchema,
  type DocumentNode,
  getNamedType,
  isObjectType,
  Kind,
  type OperationDefinitionNode,
  OperationTypeNode,
  parse,
  print,
  TypeInfo,
  visit,
  visitWithTypeInfo,
} from "graphql";
import { filter, firstValueFrom } from "rxjs";
import { Server } from "./support/server";
import { openSocket } from "./support/socket";

interface Page {
  vouchers: {
    edges: { node: { id: string; sale: { remaining: number } } }[];
    pageInfo: { endCursor: string };
  };
}

const PAGE: TypedDocumentNode<Page, { shopId: string; order: string; after?: string }> = parse(`
  query Page($shopId: ID!, $order: VoucherOrder, $after: String) {
    vouchers(filter: { shopId: $shopId }, orderBy: $order, first: 2, after: $after) {
      edges { cursor node { id price { amount } sale { id remaining } } }
      pageInfo { hasNextPage endCursor }
    }
  }`);

const server = await Server.start();
const manual = await readFile(new URL("../../docs/shop-front.md", import.meta.url), "utf8");
const recipe = /## Apollo Client's cache.*?```js\n(.*?)```/s.exec(manual)?.[1] ?? "";
const schema = buildSchema(await readFile(new URL("../../schema.graphql", import.meta.url), "utf8"));

/** Every operation in the manual, with the page that it stands on. */
const examples: [string, OperationDefinitionNode][] = [];
for (const page of (await readdir(new URL("../../docs", import.meta.url))).filter((name) => name.endsWith(".md"))) {
  const text = await readFile(new URL(`../../docs/${page}`, import.meta.url), "utf8");
  for (const [, block] of text.matchAll(/```graphql\n((?:query|mutation|subscription|\{).*?)```/gs)) {
    for (const it of parse(block ?? "").definitions) if (it.kind === Kind.OPERATION_DEFINITION) examples.push([page, it]);
  }
}

function documentOf(operation: OperationDefinitionNode): DocumentNode {
  return { kind: Kind.DOCUMENT, definitions: [operation] };
}

function example(name: string): DocumentNode {
  const found = examples.find(([page, operation]) => page === "shop-front.md" && operation.name?.value === name);
  return documentOf(found?.[1] ?? assert.fail(`the manual has no ${name}`));
}

async function connect(token: string): Promise<ApolloClient> {
  const located = recipe.replace(/from "(.*)"/g, (_, name: string) => `from "${import.meta.resolve(name)}"`);
  // The comment makes it another module, and so another cache, for each client.
  const source = encodeURIComponent(`${located} // ${crypto.randomUUID()}`);
  const { cache } = (await import(`data:text/javascript,${source}`)) as { cache: InMemoryCache };
  return new ApolloClient({
    cache,
    link: ApolloLink.split(
      ({ operationType }) => operationType === OperationTypeNode.SUBSCRIPTION,
      new GraphQLWsLink(openSocket(server, token)),
      new HttpLink({ uri: server.graphqlUrl, headers: { authorization: `Bearer ${token}` } }),
    ),
  });
}

test("with the manual's cache, Apollo Client joins pages and keeps them live", { timeout: 30_000 }, async () => {
  const client = await connect(await server.token("reader"));
  const shopId = await server.createShop("Paged");
  const ids: string[] = [];
  while (ids.length < 3) ids.push((await server.createSale({ shopId })).voucherId);
  const cached = (order: string): Page["vouchers"] | undefined =>
    client.readQuery({ query: PAGE, variables: { shopId, order } })?.vouchers;
  const shown = (order: string): unknown => cached(order)?.edges.map(({ node }) => [node.id, node.sale.remaining]);

  for (const order of ["ENDS_AT", "NEWEST"]) await client.query({ query: PAGE, variables: { shopId, order } });
  const list = client.watchQuery({ query: PAGE, variables: { shopId, order: "ENDS_AT" } });
  await list.fetchMore({ variables: { after: cached("ENDS_AT")?.pageInfo.endCursor } });
  await client.query({ query: parse(`{ voucher(id: ${String(ids[0])}) { id price { currency } sale { state } } }`) });

  const updates = client.subscribe<{ salesUpdated: { remaining: number } }>({
    query: example("Sales"),
    variables: { ids },
  });
  const sold = firstValueFrom(updates.pipe(filter(({ data }) => data?.salesUpdated.remaining === 9)));
  await server.buy(String(ids[1]), "buyer");
  await sold;

  const all = ids.map((id, place) => [id, place === 1 ? 9 : 10]);
  assert.deepEqual(shown("ENDS_AT"), all);
  assert.deepEqual(shown("NEWEST"), all.slice(1).reverse());
});

test("the manual's cache names every connection, by all the arguments that choose its list", () => {
  const fields = Object.values(schema.getTypeMap())
    .filter(isObjectType)
    .flatMap((type) => Object.values(type.getFields()));
  for (const { name, args } of fields.filter(({ type }) => getNamedType(type).name.endsWith("Connection"))) {
    const keys = args.filter((arg) => !["first", "after"].includes(arg.name)).map((arg) => `"${arg.name}"`);
    assert.ok(recipe.includes(`${name}: pages(${keys.length > 0 ? `[${keys.join(", ")}]` : ""})`), name);
  }
});

test("the manual's home page runs", async () => {
  const query = /^query Home.*?^}$/ms.exec(manual)?.[0] ?? "";
  const home = await server.request<{ onNow: { totalCount: number; edges: unknown[] } }>(query);
  assert.ok(home.onNow.totalCount > 0);
  assert.equal(home.onNow.edges.length, home.onNow.totalCount);
});

test("the manual's page follows its subscription", { timeout: 30_000 }, async () => {
  const [client, { voucherId: id }] = [await connect(await server.token("reader")), await server.createSale()];
  const page = { query: example("Page"), variables: { id } };
  await client.query(page);
  const updates = client.subscribe<{ saleUpdated: { remaining: number } }>({ ...page, query: example("Sale") });
  const sold = firstValueFrom(updates.pipe(filter(({ data }) => data?.saleUpdated.remaining === 9)));
  await server.buy(id, "buyer");
  await sold;
  assert.equal(client.readQuery<{ voucher: { sale: { remaining: number } } }>(page)?.voucher.sale.remaining, 9);
});

test("the manual's cache pages a history to its end", async () => {
  interface History {
    voucher: { history: { edges: unknown[]; pageInfo: { hasNextPage: boolean; endCursor: string } } };
  }
  const query: TypedDocumentNode<History, { id: string; after?: string }> = parse(`
    query History($id: ID!, $after: String) {
      voucher(id: $id) {
        id
        history(first: 1, after: $after) { edges { cursor node { action } } pageInfo { hasNextPage endCursor } }
      }
    }`);
  const [client, { voucherId: id }] = [await connect(server.adminToken), await server.createSale()];
  await server.change(`updateVoucher(id: ${id}, input: { title: "Another" })`);
  const cached = (): History["voucher"]["history"] | undefined =>
    client.readQuery({ query, variables: { id } })?.voucher.history;
  await client.query({ query, variables: { id } });
  await client.watchQuery({ query, variables: { id } }).fetchMore({ variables: { after: cached()?.pageInfo.endCursor } });
  assert.deepEqual([cached()?.edges.length, cached()?.pageInfo.hasNextPage], [2, false]);
});

test("every example of the manual selects the ids that its cache needs", () => {
  const types = new TypeInfo(schema);
  for (const [page, operation] of examples) {
    visit(
      operation,
      visitWithTypeInfo(types, {
        SelectionSet({ selections }) {
          const type = types.getParentType();
          const hasId = selections.some((it) => it.kind === Kind.FIELD && it.name.value === "id");
          assert.ok(hasId || !isObjectType(type) || !("id" in type.getFields()), `${page}: ${print(operation)}`);
        },
      }),
    );
  }
});

// It comes last, since the examples block and call off the first voucher.
test("every example of the manual runs", { timeout: 60_000 }, async () => {
  const [client, { voucherId }] = [await connect(server.adminToken), await server.createSale()];
  const { drawId } = (await (await fetch(`${server.url}/session.json`)).json()) as { drawId: string };
  const [orderId, now] = [await server.buy(voucherId, "payer"), new Date()];
  assert.ok(examples.length > 20);
  for (const [page, operation] of examples) {
    const text = print(operation);
    const id = /orderUpdated|payOrder/.test(text) ? orderId : page === "fair-sales.md" ? drawId : voucherId;
    const variables = { id, ids: [id], reference: "paid", quantity: 1, since: now, from: new Date(0), until: now };
    const query = documentOf(operation);
    const { data, error } = await {
      query: () => client.query({ query, variables }),
      mutation: () => client.mutate({ mutation: query, variables }),
      subscription: () => firstValueFrom(client.subscribe({ query, variables })),
    }[operation.operation]();
    assert.ok(data && !error, `${page}: ${text} ${error?.message ?? ""}`);
  }
});
