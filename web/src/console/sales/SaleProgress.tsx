import type { ReactElement } from "react";
import type { SaleFragment } from "../../generated/graphql";
import { formatCount } from "../format";
import { Notice } from "../ui/Notice";
import { Stat } from "../ui/Stat";
import { Chart } from "./Chart";
import { useHistory } from "./history";

export function SaleProgress({ sale }: { sale: SaleFragment }): ReactElement {
  const history = useHistory(sale);
  const peak = Math.max(0, ...history.map((sample) => sample.ordersPerSecond));
  return (
    <section className="card" aria-label="Progress">
      {sale.remaining === null && <Notice tone="wait">Redis is out of reach, so only sold units are counted.</Notice>}
      <div className="stats">
        <Stat label="Remaining" series="remaining" note={`of ${formatCount(sale.stock)}`}>
          {formatCount(sale.remaining)}
        </Stat>
        <Stat label="Pending" series="pending">
          {formatCount(sale.pending)}
        </Stat>
        <Stat label="Sold" series="sold">
          {formatCount(sale.sold)}
        </Stat>
        <Stat label="Orders per second" note={`peak ${formatCount(peak)}`}>
          {formatCount(history.at(-1)?.ordersPerSecond ?? 0)}
        </Stat>
      </div>
      <Chart history={history} stock={sale.stock} />
    </section>
  );
}
