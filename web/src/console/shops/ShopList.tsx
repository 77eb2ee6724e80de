import { type ReactElement, useState } from "react";
import { graphql } from "../../generated";
import { useLoad } from "../api/useLoad";
import { href, type Route } from "../route";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { Search } from "../ui/Search";

const SHOPS = graphql(`
  query Shops($name: String, $after: String) {
    shops(filter: { name: $name }, first: 10, after: $after) {
      nodes {
        id
        name
        address
      }
      pageInfo {
        ...Page
      }
    }
  }
`);

/** Shops, each a link to its page in `section`. */
export function ShopList({ title, section }: { title: string; section: Route["section"] }): ReactElement {
  const [name, setName] = useState("");
  const pages = usePages();
  const load = useLoad(SHOPS, { name: name || null, after: pages.after });

  function search(text: string): void {
    setName(text);
    pages.setTrail([]);
  }

  return (
    <section className="card">
      <div className="toolbar">
        <h2>{title}</h2>
        <Search label="Find a shop" onSearch={search} />
      </div>
      <Loaded load={load}>
        {({ shops }) => (
          <>
            {shops.nodes.length === 0 && <Empty title={name ? "No shop has that name" : "No shops yet"} />}
            <ul className="shops">
              {shops.nodes.map((shop) => (
                <li key={shop.id}>
                  <a href={href({ section, id: shop.id })}>
                    <strong>{shop.name}</strong>
                    <span className="muted">{shop.address}</span>
                  </a>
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
