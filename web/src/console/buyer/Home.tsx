import { type ReactElement, type ReactNode, useState } from "react";
import { graphql } from "../../generated";
import type { HomeQuery, NearInput, PageFragment, SaleFragment } from "../../generated/graphql";
import { useLiveSales, useRestingPollMs } from "../api/useLiveSale";
import { useLoad } from "../api/useLoad";
import { t } from "../i18n";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { useTabState } from "../ui/memory";
import { Pager, usePages } from "../ui/Pager";
import { type Teased, Teaser } from "./Teaser";

const NEAR_METERS = 10_000;
const PLACE_TIMEOUT_MS = 15_000;

graphql(`
  fragment Shelf on VoucherConnection {
    edges {
      distanceMeters
      nearestShop {
        name
      }
      node {
        ...Voucher
      }
    }
    pageInfo {
      ...Page
    }
  }
`);

// Nothing in it depends on the visitor, so the server keeps one answer for all of them.
const HOME = graphql(`
  query Home($nowAfter: String, $soonAfter: String, $goneAfter: String) {
    now: vouchers(filter: { listed: true, states: [OPEN] }, orderBy: ENDS_AT, first: 6, after: $nowAfter) {
      ...Shelf
    }
    soon: vouchers(filter: { listed: true, comingSoon: true }, orderBy: NEXT_UNITS_AT, first: 6, after: $soonAfter) {
      ...Shelf
    }
    gone: vouchers(
      filter: { listed: true, states: [SOLD_OUT], comingSoon: false }
      orderBy: ENDS_AT
      first: 3
      after: $goneAfter
    ) {
      ...Shelf
    }
  }
`);

const NEARBY = graphql(`
  query Nearby($near: NearInput!, $after: String) {
    vouchers(filter: { listed: true, current: true, near: $near }, orderBy: DISTANCE, first: 6, after: $after) {
      ...Shelf
    }
  }
`);

export function Home(): ReactElement {
  const cursors = {
    nowAfter: usePages("now").after,
    soonAfter: usePages("soon").after,
    goneAfter: usePages("gone").after,
  };
  return (
    <>
      <Heading title={t("Flash sales")} detail={t("What a buyer sees. Purchases here are real orders.")} />
      <Loaded load={useLoad(HOME, cursors, useRestingPollMs())}>{(data) => <Shelves {...data} />}</Loaded>
    </>
  );
}

function Locate({ isPlaced, onPlace }: { isPlaced: boolean; onPlace: (near: NearInput) => void }): ReactElement {
  const [isLost, setIsLost] = useState(false);
  const onPosition = ({ coords }: GeolocationPosition): void => {
    setIsLost(false);
    // To about a kilometer, so that neighbours ask the same and share one kept answer.
    const [longitude, latitude] = [+coords.longitude.toFixed(2), +coords.latitude.toFixed(2)];
    onPlace({ longitude, latitude, withinMeters: NEAR_METERS });
  };
  const locate = (): void =>
    navigator.geolocation.getCurrentPosition(onPosition, () => setIsLost(true), { timeout: PLACE_TIMEOUT_MS });
  return (
    <div className="buttons">
      <button onClick={locate}>{isPlaced ? t("Update my location") : t("Use my location")}</button>
      {isLost && <span className="muted">{t("Your browser has not told where you are.")}</span>}
    </div>
  );
}

/** The list of `HOME` that would have this sale now. */
function shelfOf(sale?: SaleFragment | null): string | undefined {
  if (!sale || sale.state === "ENDED") return undefined;
  if (sale.state === "SOLD_OUT") return sale.nextUnitsAt ? "soon" : "gone";
  return sale.state === "UPCOMING" ? "soon" : "now";
}

/** One subscription keeps all the shelves live, so a sale that opens or sells out moves without a load. */
function Shelves({ now, soon, gone }: HomeQuery): ReactElement {
  const [[near, setNear], { after }] = [useTabState<NearInput | null>("near", null), usePages("near")];
  const nearby = useLoad(NEARBY, near && { near, after }, useRestingPollMs());
  const edges = new Map([now, soon, gone].flatMap((list) => list.edges).map((edge) => [edge.node.id, edge]));
  const all = useLiveSales(
    [...edges.values(), ...(nearby.answer?.data.vouchers.edges ?? [])].map(({ node, distanceMeters, nearestShop }) => ({
      ...node,
      distanceMeters,
      nearestShop,
    })),
  );
  const on = (name: string): Teased[] => all.slice(0, edges.size).filter(({ sale }) => shelfOf(sale) === name);
  return (
    <>
      <Shelf title={t("On now")}>
        <Teasers name="now" vouchers={on("now")} page={now.pageInfo} />
      </Shelf>
      <Shelf title={t("Coming soon")}>
        <Teasers name="soon" vouchers={on("soon")} page={soon.pageInfo} />
      </Shelf>
      <Shelf title={t("Near me")}>
        <Locate isPlaced={!!near} onPlace={setNear} />
        {near && (
          <Loaded load={nearby}>
            {({ vouchers }) => <Teasers name="near" vouchers={all.slice(edges.size)} page={vouchers.pageInfo} />}
          </Loaded>
        )}
      </Shelf>
      {(on("gone").length > 0 || gone.pageInfo.hasNextPage || gone.pageInfo.hasPreviousPage) && (
        <Shelf title={t("Sold out for now")}>
          <Teasers name="gone" vouchers={on("gone")} page={gone.pageInfo} />
        </Shelf>
      )}
    </>
  );
}

function Shelf({ title, children }: { title: string; children: ReactNode }): ReactElement {
  return (
    <section className="stack" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

/** One page of a shelf. `name` is its parameter in the address. */
function Teasers({ name, vouchers, page }: { name: string; vouchers: Teased[]; page: PageFragment }): ReactElement {
  return (
    <>
      {vouchers.length === 0 && <Empty title={t("No sales right now")} />}
      <div className="vouchers">
        {vouchers.map((voucher) => (
          <Teaser key={voucher.id} voucher={voucher} />
        ))}
      </div>
      <Pager pages={usePages(name)} page={page} />
    </>
  );
}
