import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { VoucherFragment } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { formatMoney } from "../format";
import { t } from "../i18n";
import { times } from "../money";
import { Notice } from "../ui/Notice";

// Counting reads all of a sale's orders. A refund of one's own shows at once.
const POLL_MS = 30_000;

const ORDER_COUNTS = graphql(`
  query OrderCounts($id: ID!) {
    voucher(id: $id) {
      sale {
        orderCounts {
          status
          count
        }
      }
    }
  }
`);

/** What the buyers of a sale that was called off must get back. All its orders have one price. */
export function Owed({ voucher: { id, price } }: { voucher: VoucherFragment }): ReactElement | null {
  const counts = useLoad(ORDER_COUNTS, { id }, POLL_MS).answer?.data.voucher?.sale?.orderCounts;
  const count = counts?.find(({ status }) => status === "PAID")?.count;
  if (count === undefined) return null;
  const amount = formatMoney(times(price, count));
  return count === 0 ? (
    <Notice tone="good">{t("No refund is owed.")}</Notice>
  ) : (
    <Notice tone="wait">
      {t("{amount} is owed, for {count, plural, one {# paid order} other {# paid orders}}.", { amount, count })}
    </Notice>
  );
}
