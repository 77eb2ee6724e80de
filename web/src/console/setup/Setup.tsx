import type { ReactElement } from "react";
import { ShopList } from "../shops/ShopList";
import { Heading } from "../ui/Heading";
import { ShopForm } from "./ShopForm";

export function Setup(): ReactElement {
  return (
    <>
      <Heading title="Set up a sale" detail="Choose a shop or add one, then describe its voucher." />
      <div className="columns">
        <ShopList title="Choose a shop" section="setup" />
        <ShopForm />
      </div>
    </>
  );
}
