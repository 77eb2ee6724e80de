import type { ReactElement } from "react";
import { Link } from "react-router";
import type { BranchesFragment, VoucherFragment } from "../../generated/graphql";
import { t } from "../i18n";

const MOST_SHOWN_AT_FIRST = 5;

/** All the shops that take a chain's voucher. */
export function Branches({ shop, alsoAt }: BranchesFragment & Pick<VoucherFragment, "shop">): ReactElement | null {
  if (alsoAt.length === 0) return null;
  return (
    <details open={alsoAt.length < MOST_SHOWN_AT_FIRST}>
      <summary>{t("Taken at {count, number} shops", { count: alsoAt.length + 1 })}</summary>
      {[shop, ...alsoAt].map(({ id, name }) => (
        <small key={id}>
          <Link to={`/buy/${id}`}>{name}</Link>
        </small>
      ))}
    </details>
  );
}
