import type { ReactElement } from "react";
import { Link, useNavigate } from "react-router";
import { useClock } from "../api/clock";
import { useChange } from "../api/useChange";
import { Form } from "../forms/Form";
import { ManagedVoucher } from "../sales/ManagedVoucher";
import { UPDATE_SALE, UPDATE_VOUCHER } from "../sales/mutations";
import { Heading } from "../ui/Heading";
import { readSale, SaleFields } from "./SaleFields";
import { readVoucher, VoucherFields } from "./VoucherFields";

export function EditVoucher(): ReactElement {
  const [change, navigate, now] = [useChange(), useNavigate(), useClock()];
  return (
    <ManagedVoucher>
      {(voucher) => (
        <div className="narrow">
          <Heading
            title={`Edit ${voucher.title}`}
            detail="Earlier orders keep what they were sold. Price and value are fixed once the sale has been open."
          />
          <section className="card">
            <Form
              action="Save"
              read={(values) => readVoucher(values, now())}
              onSubmit={(_, input) => change(UPDATE_VOUCHER, { id: voucher.id, input })}
              onDone={() => navigate(`/sales/${voucher.id}`)}
              extra={<Back id={voucher.id} />}
            >
              <VoucherFields voucher={voucher} currency={voucher.price.currency} />
            </Form>
          </section>
        </div>
      )}
    </ManagedVoucher>
  );
}

/** Also gives a sale to a voucher that has none. */
export function EditSale(): ReactElement {
  const [change, navigate, now] = [useChange(), useNavigate(), useClock()];
  return (
    <ManagedVoucher>
      {({ id, title, sale }) => (
        <div className="narrow">
          <Heading title={sale ? "Edit the sale" : "Add a sale"} detail={`Of ${title}`} />
          <section className="card">
            <Form
              key={sale?.id}
              review
              action={sale ? "Save" : "Add sale"}
              read={(values) => readSale(values, now())}
              onSubmit={(whole, changes) =>
                sale
                  ? change(UPDATE_SALE, { id, input: changes })
                  : change(UPDATE_VOUCHER, { id, input: { sale: whole } })
              }
              onDone={() => navigate(`/sales/${id}`)}
              extra={<Back id={id} />}
            >
              <SaleFields sale={sale} />
            </Form>
          </section>
        </div>
      )}
    </ManagedVoucher>
  );
}

function Back({ id }: { id: string }): ReactElement {
  return (
    <Link className="button" to={`/sales/${id}`}>
      Go back
    </Link>
  );
}
