import type { ReactElement } from "react";
import { Link } from "react-router";
import { graphql } from "../../generated";
import { useLoad } from "../api/useLoad";
import { t } from "../i18n";
import { useAddress } from "../ui/address";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { Picture } from "../ui/Picture";
import { Search } from "../ui/Search";

// A search by name is costly.
const POLL_MS = 60_000;

export const SHOPS = graphql(`
  query Shops($name: String, $after: String) {
    shops(filter: { name: $name }, first: 10, after: $after) {
      nodes {
        id
        name
        address
        images
        blocked
      }
      pageInfo {
        ...Page
      }
    }
  }
`);

/** Shops, each a link to its page below `path`. */
export function ShopList({ path }: { path: string }): ReactElement {
  const name = useAddress().get("name");
  const pages = usePages();
  const load = useLoad(SHOPS, { name, after: pages.after }, POLL_MS);
  return (
    <section className="card">
      <div className="toolbar">
        <h2>{t("Choose a shop")}</h2>
        <Search name="name" label={t("Find a shop")} />
      </div>
      <Loaded load={load}>
        {({ shops }) => (
          <>
            {shops.nodes.length === 0 && <Empty title={name ? t("No shop has that name") : t("No shops yet")} />}
            <ul className="shops">
              {shops.nodes.map((shop) => (
                <li key={shop.id}>
                  <Link to={`${path}/${shop.id}`}>
                    <Picture images={shop.images} />
                    <span>
                      <strong>{shop.name}</strong> {shop.blocked && <Badge value="BLOCKED" />}
                      <small className="muted">{shop.address}</small>
                    </span>
                  </Link>
                </li>
              ))}
            </ul>
            <Pager pages={pages} page={shops.pageInfo} />
          </>
        )}
      </Loaded>
    </section>
  );
}
