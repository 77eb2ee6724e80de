import type { TypedDocumentNode } from "@graphql-typed-document-node/core";
import { parse } from "graphql";

interface Order {
  id: string;
  status: string;
}

export const SALE: TypedDocumentNode<{ voucher: { sale: { state: string } } }, { voucherId: string }> = parse(
  "query Sale($voucherId: ID!) { voucher(id: $voucherId) { id sale { id state } } }",
);

export const BUY: TypedDocumentNode<{ seckill: { outcome: string; order: Order } }, { voucherId: string }> = parse(
  "mutation Buy($voucherId: ID!) { seckill(voucherId: $voucherId) { outcome order { id status } } }",
);

export const FOLLOW: TypedDocumentNode<{ orderUpdated: Order }, { id: string }> = parse(
  "subscription Follow($id: ID!) { orderUpdated(id: $id) { id status } }",
);
