import type { ReactElement } from "react";
import type { VoucherFragment } from "../../generated/graphql";
import { useChange } from "../api/useChange";
import { DialogButton } from "../forms/DialogButton";
import { NumberField } from "../forms/Field";
import { t } from "../i18n";
import { Notice } from "../ui/Notice";
import { useAction } from "../ui/useAction";
import { UPDATE_SALE, UPDATE_VOUCHER } from "./mutations";

/** What is needed in a hurry. */
export function SaleControls({
  voucher: { id, listed, blocked, shop, sale },
}: {
  voucher: VoucherFragment;
}): ReactElement {
  const change = useChange();
  const { busy, refusal, run } = useAction([listed, blocked, shop.blocked, sale?.paused, sale?.state].join());
  return (
    <>
      <div className="buttons">
        <Switch
          labels={[t("Unlist"), t("List it")]}
          isStopped={!listed}
          busy={busy}
          onSet={(stop) => run(() => change(UPDATE_VOUCHER, { id, input: { listed: !stop } }))}
        />
        {sale && sale.state !== "ENDED" && (
          <>
            <Switch
              labels={[t("Pause"), t("Resume")]}
              isStopped={sale.paused}
              busy={busy}
              onSet={(paused) => run(() => change(UPDATE_SALE, { id, input: { paused } }))}
            />
            <DialogButton
              label={t("Restock")}
              title={t("Restock")}
              action={t("Set stock")}
              read={(values) => ({ stock: values.count("stock", 1) })}
              stored={sale}
              onSubmit={(input, edits) => edits.save(input, sale, (input) => change(UPDATE_SALE, { id, input }))}
            >
              <NumberField
                name="stock"
                label={t("Total stock")}
                inputMode="numeric"
                required
                initial={sale.stock}
                hint={t("Includes the {sold, number} sold. To lower it, pause the sale first.", { sold: sale.sold })}
              />
            </DialogButton>
          </>
        )}
      </div>
      {refusal && <Notice tone="bad">{refusal}</Notice>}
    </>
  );
}

interface SwitchProps {
  /** Of the button that stops, and of the one that undoes that. */
  labels: [string, string];
  isStopped: boolean;
  busy: boolean;
  onSet: (stop: boolean) => void;
}

/** Two buttons, since one would change its meaning under the finger when somebody else is quicker. */
function Switch({ labels, isStopped, busy, onSet }: SwitchProps): ReactElement {
  return (
    <span className="switch">
      {[true, false].map((stop, place) => (
        <button key={place} aria-pressed={stop === isStopped} aria-disabled={busy} onClick={() => onSet(stop)}>
          {labels[place]}
        </button>
      ))}
    </span>
  );
}
