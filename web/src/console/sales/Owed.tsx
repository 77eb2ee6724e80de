import type { ReactElement } from "react";
import { Link } from "react-router";
import { graphql } from "../../generated";
import type { VoucherFragment } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { formatMoney } from "../format";
import { t } from "../i18n";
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
        owedAmount {
          ...Money
        }
      }
    }
  }
`);

/** What the buyers of a sale that was called off must get back. */
export function Owed({ voucher: { id } }: { voucher: VoucherFragment }): ReactElement | null {
  const sale = useLoad(ORDER_COUNTS, { id }, POLL_MS).answer?.data.voucher?.sale;
  const count = sale?.orderCounts?.find(({ status }) => status === "PAID")?.count;
  if (count === undefined || !sale?.owedAmount) return null;
  const amount = formatMoney(sale.owedAmount);
  return count === 0 ? (
    <Notice tone="good">{t("No refund is owed.")}</Notice>
  ) : (
    <Notice tone="wait">
      <span>
        {t("{amount} is owed, for {count, plural, one {# paid order} other {# paid orders}}.", { amount, count })}
      </span>
      <Link to={`/sales/${id}?status=LAPSED`}>{t("Orders to refund")}</Link>
    </Notice>
  );
}
