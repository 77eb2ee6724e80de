import type { ReactElement } from "react";
import { Link, useParams } from "react-router";
import { graphql } from "../../generated";
import type { VoucherCardFragment } from "../../generated/graphql";
import { useLiveSale, useRestingPollMs } from "../api/useLiveSale";
import { useLoad } from "../api/useLoad";
import { t } from "../i18n";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { VoucherCard } from "./VoucherCard";
import { Withdrawn } from "./Withdrawn";

const VOUCHER_PAGE = graphql(`
  query VoucherPage($id: ID!) {
    voucher(id: $id) {
      ...VoucherCard
    }
  }
`);

/** The page to send a crowd to: it is read from the cache alone. */
export function VoucherPage(): ReactElement {
  const id = useParams().id!;
  return (
    <Loaded load={useLoad(VOUCHER_PAGE, { id }, useRestingPollMs())}>
      {({ voucher }) =>
        voucher ? (
          <LiveCard voucher={voucher} />
        ) : (
          <>
            <Empty title={t("This voucher is no longer offered.")} />
            <Withdrawn isWanted={(voucher) => voucher.id === id} />
          </>
        )
      }
    </Loaded>
  );
}

function LiveCard({ voucher }: { voucher: VoucherCardFragment }): ReactElement {
  const { id, name, address } = voucher.shop;
  return (
    <div className="narrow">
      <Heading
        title={name}
        detail={
          <>
            {address} · <Link to={`/buy/${id}`}>{t("All its vouchers")}</Link>
          </>
        }
      />
      <VoucherCard voucher={{ ...voucher, sale: useLiveSale(voucher.sale) }} />
    </div>
  );
}
