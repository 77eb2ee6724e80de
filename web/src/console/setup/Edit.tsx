import { type ReactElement, useState } from "react";
import { Link, useNavigate } from "react-router";
import type { SaleFragment, SaleInput, UpdateVoucherInput } from "../../generated/graphql";
import { useClock } from "../api/clock";
import type { Problem } from "../api/problems";
import { useChange } from "../api/useChange";
import { useLatest } from "../api/useLatest";
import { useLiveSale } from "../api/useLiveSale";
import type { Edits } from "../forms/edits";
import { Form } from "../forms/Form";
import { t } from "../i18n";
import { type Managed, MANAGED_VOUCHER, ManagedVoucher } from "../sales/ManagedVoucher";
import { UPDATE_SALE, UPDATE_VOUCHER } from "../sales/mutations";
import { Heading } from "../ui/Heading";
import { readSale, SaleFields } from "./SaleFields";
import { readVoucher, VoucherFields } from "./VoucherFields";

export function EditVoucher(): ReactElement {
  return <ManagedVoucher>{(voucher) => <VoucherForm voucher={voucher} />}</ManagedVoucher>;
}

/** Also gives a sale to a voucher that has none. */
export function EditSale(): ReactElement {
  return <ManagedVoucher>{(voucher) => <SaleForm key={voucher.sale?.id} voucher={voucher} />}</ManagedVoucher>;
}

function VoucherForm({ voucher }: { voucher: Managed }): ReactElement {
  const [change, navigate, now] = [useChange(), useNavigate(), useClock()];
  const { id, title, shop, price, sale } = voucher;
  const withLatest = useLatest(MANAGED_VOUCHER, { id });
  const storedOf = (it: Managed): object => ({ ...it, alsoAt: it.alsoAt.map((branch) => branch.id) });
  const save = (input: UpdateVoucherInput, edits: Edits<UpdateVoucherInput>): Promise<Problem[]> =>
    withLatest((latest) =>
      edits.save(input, storedOf(latest.voucher ?? voucher), (input) => change(UPDATE_VOUCHER, { id, input })),
    );
  return (
    <div className="narrow">
      <Heading
        title={t("Edit {name}", { name: title })}
        detail={t("Earlier orders keep what they were sold. Price and value are fixed once the sale has been open.")}
      />
      <section className="card">
        <Form<UpdateVoucherInput>
          action={t("Save")}
          read={(values) => readVoucher(values, now(), sale?.endsAt)}
          stored={storedOf(voucher)}
          onSubmit={save}
          onDone={() => navigate(`/sales/${id}`)}
          extra={<Back id={id} />}
        >
          <VoucherFields shopId={shop.id} voucher={voucher} currency={price.currency} />
        </Form>
      </section>
    </div>
  );
}

function SaleForm({ voucher }: { voucher: Managed }): ReactElement {
  const [change, navigate, now] = [useChange(), useNavigate(), useClock()];
  const [{ id, title, validity }, sale] = [voucher, useLiveSale(voucher.sale)];
  const withLatest = useLatest(MANAGED_VOUCHER, { id });
  const [opened] = useState(sale);

  function save(whole: SaleInput, edits: Edits<SaleInput>): Promise<Problem[]> {
    if (!sale) return change(UPDATE_VOUCHER, { id, input: { sale: whole } });
    return withLatest((latest) =>
      edits.save(whole, withPastWaves(latest.voucher?.sale ?? sale), (input) => change(UPDATE_SALE, { id, input })),
    );
  }

  /** A wave leaves the sale's list when it comes, which is nobody's change. */
  function withPastWaves(latest: SaleFragment): SaleFragment {
    const isGone = (at: string): boolean => Date.parse(at) <= now() && !latest.waves.some((wave) => wave.at === at);
    return { ...latest, waves: [...(opened?.waves.filter(({ at }) => isGone(at)) ?? []), ...latest.waves] };
  }

  return (
    <div className="narrow">
      <Heading title={sale ? t("Edit the sale") : t("Add a sale")} detail={t("Of {title}", { title })} />
      <section className="card">
        <Form
          review
          action={sale ? t("Save") : t("Add sale")}
          read={(values) => readSale(values, now(), validity?.until, sale)}
          stored={sale ?? undefined}
          onSubmit={save}
          onDone={() => navigate(`/sales/${id}`)}
          extra={<Back id={id} />}
        >
          <SaleFields sale={sale} />
        </Form>
      </section>
    </div>
  );
}

function Back({ id }: { id: string }): ReactElement {
  return (
    <Link className="button" to={`/sales/${id}`}>
      {t("Go back")}
    </Link>
  );
}
