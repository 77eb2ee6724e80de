import type { ReactElement } from "react";
import { Heading } from "../ui/Heading";
import { Orders } from "./Orders";

export function OrdersPage(): ReactElement {
  return (
    <>
      <Heading title="Orders" detail="Of all your sales, newest first." />
      <Orders />
    </>
  );
}
