import type { ReactElement } from "react";
import { Link } from "react-router";
import { useRights } from "../auth/rights";
import { t } from "../i18n";
import { ShopName } from "../shops/OwnShops";
import { ShopList } from "../shops/ShopList";
import { Heading } from "../ui/Heading";
import { NewShop } from "./ShopForms";
import { ShopTypes } from "./ShopTypes";

export function Setup(): ReactElement {
  const { isAdmin, managed } = useRights();
  return (
    <>
      <Heading
        title={t("Set up a sale")}
        detail={
          isAdmin
            ? t("Choose a shop or add one, then describe its voucher.")
            : t("Choose a shop, then describe its voucher.")
        }
      />
      {isAdmin ? (
        <div className="columns">
          <div className="stack">
            <ShopList path="/setup" />
            <ShopTypes />
          </div>
          <NewShop />
        </div>
      ) : (
        <div className="card">
          <ul className="shops">
            {managed.map((id) => (
              <li key={id}>
                <Link to={`/setup/${id}`}>
                  <strong>
                    <ShopName id={id} />
                  </strong>
                </Link>
              </li>
            ))}
          </ul>
        </div>
      )}
    </>
  );
}
