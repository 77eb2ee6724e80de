import { type ReactElement, useState } from "react";
import { Link } from "react-router";
import { graphql } from "../../generated";
import type { CreateVoucherInput } from "../../generated/graphql";
import { useClock } from "../api/clock";
import { useCreate } from "../api/useCreate";
import { useRights } from "../auth/rights";
import { useWasTicked } from "../forms/draft";
import { Checkbox } from "../forms/Field";
import { Form } from "../forms/Form";
import type { Values } from "../forms/values";
import { t } from "../i18n";
import { Heading } from "../ui/Heading";
import { Notice } from "../ui/Notice";
import { ManagedShop, type Shop } from "./ManagedShop";
import { readSale, SaleFields } from "./SaleFields";
import { readVoucher, VoucherFields } from "./VoucherFields";

const CREATE_VOUCHER = graphql(`
  mutation CreateVoucher($input: CreateVoucherInput!) {
    payload: createVoucher(input: $input) {
      made: voucher {
        id
      }
      userErrors {
        ...Problem
      }
    }
  }
`);

export function NewVoucher(): ReactElement {
  return <ManagedShop>{(shop) => <VoucherForm shop={shop} />}</ManagedShop>;
}

function VoucherForm({ shop: { id, name, blocked, vouchers } }: { shop: Shop }): ReactElement {
  const draft = `draft:${useRights().id}:${id}`;
  const [create, now] = [useCreate(CREATE_VOUCHER, (id) => `/sales/${id}`, draft), useClock()];

  function read(values: Values): CreateVoucherInput {
    const voucher = readVoucher(values, now());
    const sale = values.checked("hasSale") ? readSale(values, now(), voucher.validity?.until) : null;
    return { shopId: id, ...voucher, sale, listed: !values.checked("isDraft") };
  }

  return (
    <div className="narrow">
      <Heading title={t("New voucher")} detail={t("For {name}", { name })}>
        <div className="buttons">
          <Link className="button" to={`/sales?shop=${id}`}>
            {t("Its sales")}
          </Link>
          <Link className="button" to={`/report?shop=${id}`}>
            {t("Its report")}
          </Link>
          <Link className="button" to={`/till?shop=${id}`}>
            {t("Its till")}
          </Link>
          <Link className="button" to={`/setup/${id}/shop`}>
            {t("Edit shop")}
          </Link>
        </div>
      </Heading>
      {blocked && (
        <Notice tone="bad">{t("An admin has blocked this shop, so none of its vouchers can be listed.")}</Notice>
      )}
      <section className="card">
        <Form review draft={draft} action={t("Create voucher")} read={read} onSubmit={create}>
          <VoucherFields shopId={id} currency={vouchers.nodes[0]?.price.currency} />
          <OptionalSale />
          <Checkbox name="isDraft" label={t("Keep as a draft")} hint={t("Only staff see it until you list it.")} />
        </Form>
      </section>
    </div>
  );
}

function OptionalSale(): ReactElement {
  const [hasSale, setHasSale] = useState(useWasTicked("hasSale") ?? true);
  return (
    <>
      <h2>{t("Its sale")}</h2>
      <Checkbox
        name="hasSale"
        label={t("Flash sale")}
        initial
        hint={t("Without one the voucher is only shown. You can add it later.")}
        onChange={({ target }) => setHasSale(target.checked)}
      />
      <div className="form" hidden={!hasSale}>
        <SaleFields />
      </div>
    </>
  );
}
