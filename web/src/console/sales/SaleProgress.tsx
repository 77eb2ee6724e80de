import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { SaleFragment } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { formatCount, formatDuration } from "../format";
import { locale, t } from "../i18n";
import { Loaded } from "../ui/Loaded";
import { Notice } from "../ui/Notice";
import { Stat } from "../ui/Stat";
import { Chart } from "./Chart";
import { curveOf, peakPerSecond } from "./curve";

// The timeline reads all of a sale's orders, so it is asked for often only while they come.
const BUSY_POLL_MS = 2000;
const QUIET_POLL_MS = 15_000;

const TIMELINE = graphql(`
  query Timeline($id: ID!) {
    voucher(id: $id) {
      sale {
        soldOutAt
        timeline {
          from
          until
          orders
          released
        }
      }
    }
  }
`);

export function SaleProgress({ sale }: { sale: SaleFragment }): ReactElement {
  const load = useLoad(TIMELINE, { id: sale.id }, sale.state === "OPEN" || sale.pending ? BUSY_POLL_MS : QUIET_POLL_MS);
  const { timeline, soldOutAt } = load.answer?.data.voucher?.sale ?? {};
  const curve = curveOf(timeline ?? []);
  const tookMs = soldOutAt && curve[0] ? Math.max(0, Date.parse(soldOutAt) - curve[0].atMs) : undefined;
  const peak = peakPerSecond(curve);
  const rate = peak.toLocaleString(
    locale(),
    peak < 10 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 },
  );
  const { stock, withheld } = sale;
  const whole = withheld
    ? t("of {stock, number}, with {withheld, number} in waves", { stock, withheld })
    : t("of {stock, number}", { stock });
  return (
    <section className="card" aria-label={t("Progress")}>
      {sale.remaining === null && (
        <Notice tone="wait">{t("Redis is out of reach, so only sold units are counted.")}</Notice>
      )}
      <div className="stats">
        <Stat label={t("Remaining")} note={whole}>
          {formatCount(sale.remaining)}
        </Stat>
        <Stat label={t("Pending")}>{formatCount(sale.pending)}</Stat>
        <Stat label={t("Sold")}>{formatCount(sale.sold)}</Stat>
        <Stat label={t("Time to sell out")} note={peak > 0 ? t("peak {rate} a second", { rate }) : undefined}>
          {tookMs === undefined ? "–" : formatDuration(tookMs)}
        </Stat>
      </div>
      <Loaded load={load}>{() => <Chart curve={curve} stock={sale.stock} />}</Loaded>
    </section>
  );
}
