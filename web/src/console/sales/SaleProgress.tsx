import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { SaleFragment } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { formatCount, formatDuration, LOCALE } from "../format";
import { Loaded } from "../ui/Loaded";
import { Notice } from "../ui/Notice";
import { Stat } from "../ui/Stat";
import { Chart } from "./Chart";
import { curveOf, msUntil, peakPerSecond } from "./curve";

// The timeline reads all of a sale's orders, so it is asked for often only while they come.
const BUSY_POLL_MS = 2000;
const QUIET_POLL_MS = 15_000;

const TIMELINE = graphql(`
  query Timeline($id: ID!) {
    voucher(id: $id) {
      sale {
        timeline {
          from
          until
          orders
        }
      }
    }
  }
`);

export function SaleProgress({ sale }: { sale: SaleFragment }): ReactElement {
  const load = useLoad(TIMELINE, { id: sale.id }, sale.state === "OPEN" || sale.pending ? BUSY_POLL_MS : QUIET_POLL_MS);
  const curve = curveOf(load.answer?.data.voucher?.sale?.timeline ?? []);
  const [tookMs, peak] = [msUntil(curve, sale.stock), peakPerSecond(curve)];
  const rate = `${peak.toLocaleString(LOCALE, peak < 10 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 })} a second`;
  return (
    <section className="card" aria-label="Progress">
      {sale.remaining === null && <Notice tone="wait">Redis is out of reach, so only sold units are counted.</Notice>}
      <div className="stats">
        <Stat label="Remaining" note={`of ${formatCount(sale.stock)}`}>
          {formatCount(sale.remaining)}
        </Stat>
        <Stat label="Pending">{formatCount(sale.pending)}</Stat>
        <Stat label="Sold">{formatCount(sale.sold)}</Stat>
        <Stat label="Time to sell out" note={peak > 0 ? `peak ${rate}` : undefined}>
          {tookMs === undefined ? "–" : formatDuration(tookMs)}
        </Stat>
      </div>
      <Loaded load={load}>{() => <Chart curve={curve} stock={sale.stock} />}</Loaded>
    </section>
  );
}
