import type { ReactElement } from "react";
import { Link, useNavigate } from "react-router";
import type { SaleInput, UpdateVoucherInput } from "../../generated/graphql";
import { useClock } from "../api/clock";
import { useApi } from "../api/context";
import { describeError } from "../api/errors";
import type { Problem } from "../api/problems";
import { useChange } from "../api/useChange";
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

/** Reads the voucher anew just before it is saved, since somebody else may be editing it too. */
function useLatest(voucher: Managed): (save: (latest: Managed) => Promise<Problem[]>) => Promise<Problem[]> {
  const { client } = useApi();
  return async (save) => {
    const { data, error } = await client.query(MANAGED_VOUCHER, { id: voucher.id });
    return error ? [{ message: describeError(error) }] : save(data?.voucher ?? voucher);
  };
}

function VoucherForm({ voucher }: { voucher: Managed }): ReactElement {
  const [change, navigate, now, withLatest] = [useChange(), useNavigate(), useClock(), useLatest(voucher)];
  const { id, title, shop, price } = voucher;
  const save = (_: unknown, edits: Edits<UpdateVoucherInput>): Promise<Problem[]> =>
    withLatest(({ validity, alsoAt }) =>
      change(UPDATE_VOUCHER, { id, input: edits.over({ validity, alsoAt: alsoAt.map((branch) => branch.id) }) }),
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
          read={(values) => readVoucher(values, now())}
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
  const [change, navigate, now, withLatest] = [useChange(), useNavigate(), useClock(), useLatest(voucher)];
  const [{ id, title }, sale] = [voucher, useLiveSale(voucher.sale)];

  function save(whole: SaleInput, edits: Edits<SaleInput>): Promise<Problem[]> {
    if (!sale) return change(UPDATE_VOUCHER, { id, input: { sale: whole } });
    return withLatest((latest) => {
      const input = edits.over({ audience: latest.sale?.audience, waves: latest.sale?.waves });
      return change(UPDATE_SALE, { id, input: input.audience?.role === null ? { ...input, audience: null } : input });
    });
  }

  return (
    <div className="narrow">
      <Heading title={sale ? t("Edit the sale") : t("Add a sale")} detail={t("Of {title}", { title })} />
      <section className="card">
        <Form
          review
          action={sale ? t("Save") : t("Add sale")}
          read={(values) => readSale(values, now(), sale)}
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
