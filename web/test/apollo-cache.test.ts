import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { ApolloClient, ApolloLink, HttpLink, type InMemoryCache } from "@apollo/client";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import type { TypedDocumentNode } from "@graphql-typed-document-node/core";
import { buildSchema, getNamedType, isObjectType, OperationTypeNode, parse } from "graphql";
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
const manual = await readFile(new URL("../../docs/api.md", import.meta.url), "utf8");
const recipe = /### Apollo Client's cache.*?```js\n(.*?)```/s.exec(manual)?.[1] ?? "";

test("with the manual's cache, Apollo Client joins pages and keeps them live", { timeout: 30_000 }, async () => {
  const located = recipe.replace(/from "(.*)"/g, (_, name: string) => `from "${import.meta.resolve(name)}"`);
  const { cache } = (await import(`data:text/javascript,${encodeURIComponent(located)}`)) as { cache: InMemoryCache };
  const client = new ApolloClient({
    cache,
    link: ApolloLink.split(
      ({ operationType }) => operationType === OperationTypeNode.SUBSCRIPTION,
      new GraphQLWsLink(openSocket(server, await server.token("reader"))),
      new HttpLink({ uri: server.graphqlUrl }),
    ),
  });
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
    query: parse(/^subscription Sales.*$/m.exec(manual)?.[0] ?? ""),
    variables: { ids },
  });
  const sold = firstValueFrom(updates.pipe(filter(({ data }) => data?.salesUpdated.remaining === 9)));
  await server.buy(String(ids[1]), "buyer");
  await sold;

  const all = ids.map((id, place) => [id, place === 1 ? 9 : 10]);
  assert.deepEqual(shown("ENDS_AT"), all);
  assert.deepEqual(shown("NEWEST"), all.slice(1).reverse());
});

test("the manual's cache names every connection, by all the arguments that choose its list", async () => {
  const schema = buildSchema(await readFile(new URL("../../schema.graphql", import.meta.url), "utf8"));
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
