import { type ReactElement, useState } from "react";
import { Link } from "react-router";
import { graphql } from "../../generated";
import type { CreateVoucherInput } from "../../generated/graphql";
import { useClock } from "../api/clock";
import { useCreate } from "../api/useCreate";
import { Checkbox } from "../forms/Field";
import { Form } from "../forms/Form";
import type { Values } from "../forms/values";
import { t } from "../i18n";
import { Heading } from "../ui/Heading";
import { ManagedShop } from "./ManagedShop";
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
  const [create, now] = [useCreate(CREATE_VOUCHER, (id) => `/sales/${id}`), useClock()];
  const [hasSale, setHasSale] = useState(true);

  function read(values: Values, shopId: string): CreateVoucherInput {
    const sale = values.checked("hasSale") ? readSale(values, now()) : null;
    return { shopId, ...readVoucher(values, now()), sale, listed: !values.checked("isDraft") };
  }

  return (
    <ManagedShop>
      {({ id, name, vouchers }) => (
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
          <section className="card">
            <Form review action={t("Create voucher")} read={(values) => read(values, id)} onSubmit={create}>
              <VoucherFields shopId={id} currency={vouchers.nodes[0]?.price.currency ?? "USD"} />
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
              <Checkbox name="isDraft" label={t("Keep as a draft")} hint={t("Only staff see it until you list it.")} />
            </Form>
          </section>
        </div>
      )}
    </ManagedShop>
  );
}
