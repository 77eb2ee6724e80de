import type { ReactElement } from "react";
import type { VoucherFragment } from "../../generated/graphql";
import { useChange } from "../api/useChange";
import { formatCount } from "../format";
import { DialogButton } from "../forms/DialogButton";
import { NumberField } from "../forms/Field";
import { Notice } from "../ui/Notice";
import { useAction } from "../ui/useAction";
import { UPDATE_SALE, UPDATE_VOUCHER } from "./mutations";

/** What is needed in a hurry. */
export function SaleControls({ voucher: { id, listed, sale } }: { voucher: VoucherFragment }): ReactElement {
  const change = useChange();
  const { busy, refusal, run } = useAction(`${listed} ${sale?.paused}`);
  return (
    <>
      <div className="buttons">
        <button
          aria-disabled={busy}
          onClick={() => run(() => change(UPDATE_VOUCHER, { id, input: { listed: !listed } }))}
        >
          {listed ? "Unlist" : "List it"}
        </button>
        {sale && !sale.cancelledAt && (
          <>
            <button
              aria-disabled={busy}
              onClick={() => run(() => change(UPDATE_SALE, { id, input: { paused: !sale.paused } }))}
            >
              {sale.paused ? "Resume" : "Pause"}
            </button>
            <DialogButton
              label="Restock"
              title="Restock"
              action="Set stock"
              read={(values) => ({ stock: values.count("stock") })}
              onSubmit={(input) => change(UPDATE_SALE, { id, input })}
            >
              <NumberField
                name="stock"
                label="Total stock"
                inputMode="numeric"
                required
                initial={sale.stock}
                hint={`Includes the ${formatCount(sale.sold)} sold. To lower it, pause the sale first.`}
              />
            </DialogButton>
          </>
        )}
      </div>
      {refusal && <Notice tone="bad">{refusal}</Notice>}
    </>
  );
}
