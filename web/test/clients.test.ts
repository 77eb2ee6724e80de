import assert from "node:assert/strict";
import { test } from "node:test";
import { ApolloClient, ApolloLink, HttpLink, InMemoryCache } from "@apollo/client";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { getIntrospectionQuery, type IntrospectionQuery, type IntrospectionType, OperationTypeNode } from "graphql";
import { serverAudits } from "graphql-http";
import { firstValueFrom, skipWhile } from "rxjs";
import { cacheExchange, Client, fetchExchange, type OperationResult, subscriptionExchange } from "urql";
import { BUY, FOLLOW, SALE } from "./support/purchase";
import { Server } from "./support/server";
import { openSocket } from "./support/socket";

const server = await Server.start();
const bounded = { timeout: 30_000 };

test("all of graphql-http's audits pass", bounded, async () => {
  const audits = serverAudits({ url: server.graphqlUrl });
  const failures: string[] = [];
  for (const audit of audits) {
    const result = await audit.fn();
    if (result.status !== "ok") failures.push(`${result.id} ${result.name}: ${result.reason}`);
  }
  assert.deepEqual(failures, []);
  assert.equal(audits.length, 61);
});

test("Apollo Client buys and follows its order", bounded, async () => {
  const { voucherId } = await server.createSale();
  const token = await server.token("apollo");
  const client = new ApolloClient({
    cache: new InMemoryCache(),
    link: ApolloLink.split(
      ({ operationType }) => operationType === OperationTypeNode.SUBSCRIPTION,
      new GraphQLWsLink(openSocket(server, token)),
      new HttpLink({ uri: server.graphqlUrl, headers: { Authorization: `Bearer ${token}` } }),
    ),
  });

  const looked = await client.query({ query: SALE, variables: { voucherId } });
  assert.equal(looked.data?.voucher.sale.state, "OPEN");

  const bought = await client.mutate({ mutation: BUY, variables: { voucherId } });
  assert.equal(bought.data?.seckill.outcome, "ACCEPTED");

  const updates = client.subscribe({ query: FOLLOW, variables: { id: bought.data.seckill.order.id } });
  const decided = await firstValueFrom(updates.pipe(skipWhile(({ data }) => data?.orderUpdated.status === "PENDING")));
  assert.ifError(decided.error);
  assert.equal(decided.data?.orderUpdated.status, "CONFIRMED");
});

test("urql buys and follows its order", bounded, async () => {
  const { voucherId } = await server.createSale();
  const token = await server.token("urql");
  const socket = openSocket(server, token);
  const client = new Client({
    url: server.graphqlUrl,
    fetchOptions: { headers: { Authorization: `Bearer ${token}` } },
    exchanges: [
      cacheExchange,
      fetchExchange,
      subscriptionExchange({
        forwardSubscription: (request) => ({
          subscribe: (sink) => ({ unsubscribe: socket.subscribe({ ...request, query: request.query ?? "" }, sink) }),
        }),
      }),
    ],
  });

  const looked = await client.query(SALE, { voucherId });
  assert.ifError(looked.error);
  assert.equal(looked.data?.voucher.sale.state, "OPEN");

  const bought = await client.mutation(BUY, { voucherId });
  assert.equal(bought.data?.seckill.outcome, "ACCEPTED");

  const updates = client.subscription(FOLLOW, { id: bought.data.seckill.order.id });
  const decided = await new Promise<OperationResult<{ orderUpdated: { status: string } }>>((resolve) => {
    updates.subscribe((result) => {
      if (result.data?.orderUpdated.status !== "PENDING") resolve(result);
    });
  });
  assert.ifError(decided.error);
  assert.equal(decided.data?.orderUpdated.status, "CONFIRMED");
});

interface Member {
  name: string;
  description?: string | null;
}

function membersOf(type: IntrospectionType): readonly Member[] {
  switch (type.kind) {
    case "OBJECT":
    case "INTERFACE":
      return type.fields.flatMap((field) => [
        field,
        ...field.args.map((arg) => ({ ...arg, name: `${field.name}(${arg.name})` })),
      ]);
    case "INPUT_OBJECT":
      return type.inputFields;
    case "ENUM":
      return type.enumValues;
    default:
      return [];
  }
}

test("every field, argument, input field and enum value has a description", bounded, async () => {
  const { __schema } = await server.request<IntrospectionQuery>(getIntrospectionQuery());
  const members = __schema.types
    .filter((type) => !type.name.startsWith("__"))
    .flatMap((type) => membersOf(type).map((member) => ({ ...member, name: `${type.name}.${member.name}` })));

  assert.ok(members.some(({ name }) => name === "Mutation.seckill(voucherId)"));
  const undescribed = members.filter(({ description }) => !description?.trim()).map(({ name }) => name);
  assert.deepEqual(undescribed, []);
});
