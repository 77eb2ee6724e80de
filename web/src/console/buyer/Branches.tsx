import type { ReactElement } from "react";
import { Link } from "react-router";
import type { BranchesFragment, BranchFragment } from "../../generated/graphql";
import { t } from "../i18n";

const MOST_SHOWN_AT_FIRST = 5;

/** All the shops that take a chain's voucher. */
export function Branches({ shop, alsoAt }: BranchesFragment & { shop: BranchFragment }): ReactElement | null {
  if (alsoAt.length === 0) return null;
  return (
    <details open={alsoAt.length < MOST_SHOWN_AT_FIRST}>
      <summary>{t("Taken at {count, number} shops", { count: alsoAt.length + 1 })}</summary>
      {[shop, ...alsoAt].map((branch) => (
        <small key={branch.id}>
          <ShopLink shop={branch} /> <span className="muted">{branch.address}</span>
        </small>
      ))}
    </details>
  );
}

/** A blocked shop still takes codes, but the public has no page for it. */
export function ShopLink({ shop: { id, name, blocked } }: { shop: BranchFragment }): ReactElement {
  return blocked ? <span>{name}</span> : <Link to={`/buy/${id}`}>{name}</Link>;
}
