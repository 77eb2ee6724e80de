import { type ReactElement, type ReactNode, useState } from "react";
import { Link } from "react-router";
import { graphql } from "../../generated";
import type { HomeQuery, NearInput, VoucherFragment } from "../../generated/graphql";
import { useLiveSales, useRestingPollMs } from "../api/useLiveSale";
import { useLoad } from "../api/useLoad";
import { formatDistance } from "../format";
import { t } from "../i18n";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { Price } from "./Price";
import { SaleClock } from "./SaleClock";

const NEAR_METERS = 10_000;
const PLACE_TIMEOUT_MS = 15_000;

const HOME = graphql(`
  query Home($near: NearInput, $isPlaced: Boolean!) {
    now: vouchers(filter: { listed: true, states: [OPEN] }, orderBy: ENDS_AT, first: 6) {
      nodes {
        ...Voucher
      }
    }
    soon: vouchers(filter: { listed: true, states: [UPCOMING] }, orderBy: BEGINS_AT, first: 6) {
      nodes {
        ...Voucher
      }
    }
    near: vouchers(filter: { listed: true, current: true, near: $near }, orderBy: DISTANCE, first: 6)
      @include(if: $isPlaced) {
      edges {
        distanceMeters
        node {
          ...Voucher
        }
      }
    }
  }
`);

type Teased = VoucherFragment & { meters?: number | null };

export function Home(): ReactElement {
  const [near, setNear] = useState<NearInput>();
  const [isLost, setIsLost] = useState(false);
  // To about a kilometer, so that neighbours ask the same and share one kept answer.
  const onPlace = ({ coords }: GeolocationPosition): void =>
    setNear({
      longitude: +coords.longitude.toFixed(2),
      latitude: +coords.latitude.toFixed(2),
      withinMeters: NEAR_METERS,
    });
  const locate = (): void =>
    navigator.geolocation.getCurrentPosition(onPlace, () => setIsLost(true), { timeout: PLACE_TIMEOUT_MS });
  const ask = (
    <div className="buttons">
      <button onClick={locate}>{t("Use my location")}</button>
      {isLost && <span className="muted">{t("Your browser has not told where you are.")}</span>}
    </div>
  );
  return (
    <>
      <Heading title={t("Flash sales")} detail={t("What a buyer sees. Purchases here are real orders.")} />
      <Loaded load={useLoad(HOME, { near, isPlaced: !!near }, useRestingPollMs())}>
        {(data) => <Shelves lists={data} ask={ask} />}
      </Loaded>
    </>
  );
}

/** One subscription keeps all three live, and a sale that opens moves up without a load. */
function Shelves({ lists: { now, soon, near }, ask }: { lists: HomeQuery; ask: ReactNode }): ReactElement {
  const timed: Teased[] = [...new Map([...now.nodes, ...soon.nodes].map((it) => [it.id, it])).values()];
  const all = useLiveSales([...timed, ...(near?.edges.map((it) => ({ ...it.node, meters: it.distanceMeters })) ?? [])]);
  const inState = (isWanted: (state?: string) => boolean): Teased[] =>
    all.slice(0, timed.length).filter(({ sale }) => isWanted(sale?.state));
  return (
    <>
      <Shelf title={t("On now")} vouchers={inState((state) => state !== "UPCOMING" && state !== "ENDED")} />
      <Shelf title={t("Starting soon")} vouchers={inState((state) => state === "UPCOMING")} />
      <Shelf title={t("Near me")} vouchers={all.slice(timed.length)} instead={!near && ask} />
    </>
  );
}

function Shelf({ title, vouchers, instead }: { title: string; vouchers: Teased[]; instead?: ReactNode }): ReactElement {
  return (
    <section className="stack" aria-label={title}>
      <h2>{title}</h2>
      {instead || (vouchers.length === 0 && <Empty title={t("No sales right now")} />)}
      <div className="vouchers">
        {vouchers.map(({ id, title, shop, price, value, sale, meters }) => (
          <article key={id} className="card teaser" aria-label={title}>
            <div>
              <Link to={`/voucher/${id}`}>{title}</Link> {sale && sale.state !== "OPEN" && <Badge value={sale.state} />}
              <small className="muted">
                {[shop.name, typeof meters === "number" && formatDistance(meters)].filter(Boolean).join(" · ")}
              </small>
              <Price price={price} value={value} />
            </div>
            {sale && <SaleClock sale={sale} />}
          </article>
        ))}
      </div>
    </section>
  );
}
