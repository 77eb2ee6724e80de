import type { ReactElement } from "react";
import { ShopList } from "../shops/ShopList";
import { Heading } from "../ui/Heading";

export function Shops(): ReactElement {
  return (
    <>
      <Heading title="Shops" detail="What a buyer sees. Purchases here are real orders." />
      <ShopList path="/buy" />
    </>
  );
}
