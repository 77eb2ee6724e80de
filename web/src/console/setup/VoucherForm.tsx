import { type ReactElement, useState } from "react";
import { useClient } from "urql";
import { graphql } from "../../generated";
import type { CreateVoucherInput } from "../../generated/graphql";
import { newKey, withRetries } from "../api/retry";
import { useLoad } from "../api/useLoad";
import { TIME_ZONE } from "../format";
import { navigate } from "../route";
import { Empty } from "../ui/Empty";
import { Field } from "../ui/Field";
import { Form, type Problem, problemsOf, type Values } from "../ui/Form";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";

const HOUR_MS = 60 * 60 * 1000;
const AMOUNT = { inputMode: "decimal", pattern: "-?\\d+(\\.\\d+)?", title: "Such as 19.90", required: true } as const;
const TIME = { type: "datetime-local", max: "9999-12-31T23:59", hint: `In ${TIME_ZONE}`, required: true };

const SHOP_NAME = graphql(`
  query ShopName($shopId: ID!) {
    shop(id: $shopId) {
      name
    }
    serverTime
  }
`);

const CREATE_VOUCHER = graphql(`
  mutation CreateVoucher($input: CreateVoucherInput!) {
    createVoucher(input: $input) {
      voucher {
        id
      }
      userErrors {
        ...Problem
      }
    }
  }
`);

export function VoucherForm({ shopId }: { shopId: string }): ReactElement {
  const client = useClient();
  const [idempotencyKey] = useState(newKey);

  async function submit(values: Values): Promise<Problem[]> {
    const input = { shopId, idempotencyKey, ...readVoucher(values) };
    const { data, error } = await withRetries(() => client.mutation(CREATE_VOUCHER, { input }).toPromise());
    if (data?.createVoucher.voucher) navigate({ section: "sales", id: data.createVoucher.voucher.id });
    return problemsOf(error, data?.createVoucher);
  }

  return (
    <Loaded load={useLoad(SHOP_NAME, { shopId })}>
      {({ shop, serverTime }) =>
        shop ? (
          <div className="narrow">
            <Heading title="New voucher" detail={`For ${shop.name}`} />
            <section className="card">
              <Form action="Create sale" onSubmit={submit}>
                <VoucherFields nowMs={Date.parse(serverTime)} />
              </Form>
            </section>
          </div>
        ) : (
          <Empty title="There is no such shop" />
        )
      }
    </Loaded>
  );
}

function VoucherFields({ nowMs }: { nowMs: number }): ReactElement {
  return (
    <>
      <Field name="title" label="Title" required />
      <Field name="subtitle" label="Subtitle (optional)" />
      <Field name="rules" label="Rules (optional)" />
      <div className="fields short">
        <Field name="price.amount" label="Price" hint="What the buyer pays" {...AMOUNT} />
        <Field name="value.amount" label="Value" hint="Worth in the shop" {...AMOUNT} />
        <Field name="price.currency" label="Currency" defaultValue="USD" maxLength={3} required />
      </div>
      <h2>Flash sale</h2>
      <div className="fields">
        <Field name="sale.beginsAt" label="Begins" defaultValue={localInput(nowMs)} {...TIME} />
        <Field name="sale.endsAt" label="Ends" defaultValue={localInput(nowMs + 2 * HOUR_MS)} {...TIME} />
        <Field name="sale.stock" label="Stock" type="number" defaultValue={100} required />
        <Field
          name="sale.paymentWindowSeconds"
          label="Minutes to pay (optional)"
          type="number"
          min={1}
          hint="Unpaid orders then expire"
        />
      </div>
    </>
  );
}

function readVoucher(values: Values): Omit<CreateVoucherInput, "shopId"> {
  const currency = values("price.currency").toUpperCase();
  const minutesToPay = values("sale.paymentWindowSeconds");
  return {
    title: values("title"),
    subtitle: values("subtitle") || null,
    rules: values("rules") || null,
    price: { amount: values("price.amount"), currency },
    value: { amount: values("value.amount"), currency },
    sale: {
      stock: Number(values("sale.stock")),
      // A time without an offset is read in the browser's zone.
      beginsAt: new Date(values("sale.beginsAt")).toISOString(),
      endsAt: new Date(values("sale.endsAt")).toISOString(),
      paymentWindowSeconds: minutesToPay ? Number(minutesToPay) * 60 : null,
    },
  };
}

function localInput(atMs: number): string {
  const offsetMs = new Date(atMs).getTimezoneOffset() * 60_000;
  return new Date(atMs - offsetMs).toISOString().slice(0, 16);
}
