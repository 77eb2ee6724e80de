import { type ReactElement, useState } from "react";
import { graphql } from "../../generated";
import type { ReportQueryVariables, ReportRowFragment } from "../../generated/graphql";
import { useClock } from "../api/clock";
import { useLoad } from "../api/useLoad";
import { useRights } from "../auth/rights";
import { formatZone, localTime } from "../format";
import { t } from "../i18n";
import { Download } from "../orders/Download";
import { ShopChoice, useOwnShop } from "../shops/OwnShops";
import { useAddress } from "../ui/address";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { Figures } from "./Figures";

// A report reads every order of its period.
const POLL_MS = 60_000;
const MOST_ROWS = 2000;

const REPORT = graphql(`
  query Report($from: DateTime!, $until: DateTime!, $shopId: ID, $cursor: String) {
    salesReport(from: $from, until: $until, shopId: $shopId, byRedeemingShop: true, first: 100, after: $cursor) {
      nodes {
        ...ReportRow
      }
      pageInfo {
        ...Page
      }
    }
  }
`);

export function Report(): ReactElement {
  const { handlesAllOrders } = useRights();
  const [{ get, set }, shopId] = [useAddress(), useOwnShop(handlesAllOrders)];
  const today = localTime(useState(useClock())[0]).slice(0, 10);
  const [first, last] = [get("from") ?? `${today.slice(0, 8)}01`, get("to") ?? today];
  // `toJSON` is null for what is no date.
  const [from, until] = [new Date(`${first}T00:00`).toJSON(), new Date(`${last}T24:00`).toJSON()];
  const isPeriod = from && until && "1970" < from && from < until;

  return (
    <>
      <Heading
        title={t("Report")}
        detail={t("Each thing counts on the day on which it happened, in {zone}.", { zone: formatZone() })}
      />
      <section className="card">
        <div className="toolbar">
          <Day label={t("First day")} value={first} onChange={(day) => set("from", day, true)} />
          <Day label={t("Last day")} value={last} onChange={(day) => set("to", day, true)} />
          <ShopChoice seesAll={handlesAllOrders} />
          {isPeriod && <Download filter={{ shopId, from, until }} name={[...new Set([first, last])].join("_")} />}
        </div>
        <p className="muted">
          {t(
            "In the CSV, paid_in_period adds up to Paid, refunded_in_period to Refunded, and redeemed_in_period to Redeemed. The column amount is each order’s price, and adds up to none of them.",
          )}
        </p>
        {isPeriod ? (
          <AllRows variables={{ from, until, shopId }} earlier={[]} />
        ) : (
          <Empty title={t("Choose a first day, and a last one that is not before it")} />
        )}
      </section>
    </>
  );
}

/** Loads page after page, since a total needs them all. */
function AllRows({
  variables,
  earlier,
}: {
  variables: ReportQueryVariables;
  earlier: ReportRowFragment[];
}): ReactElement {
  return (
    <Loaded load={useLoad(REPORT, variables, POLL_MS)}>
      {({ salesReport: { nodes, pageInfo } }) => {
        const rows = [...earlier, ...nodes];
        if (!pageInfo.hasNextPage) return <Figures rows={rows} />;
        if (rows.length >= MOST_ROWS)
          return (
            <Empty title={t("That is too much to show")}>{t("Choose fewer days or one shop, or download it.")}</Empty>
          );
        return <AllRows variables={{ ...variables, cursor: pageInfo.endCursor }} earlier={rows} />;
      }}
    </Loaded>
  );
}

function Day({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (day: string) => void;
}): ReactElement {
  // A half-typed day has no value, and must not be replaced by the one in the address.
  const [typed, setTyped] = useState<string>();
  return (
    <label className="inline">
      {label}
      <input
        type="date"
        max="9999-12-30"
        value={typed ?? value}
        onBlur={() => setTyped(undefined)}
        onChange={({ target }) => {
          setTyped(target.value);
          if (target.value) onChange(target.value);
        }}
      />
    </label>
  );
}
