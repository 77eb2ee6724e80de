import type { ReactElement } from "react";
import icon from "../icon.svg";
import type { Session } from "../server";
import { SignedIn } from "./auth/SignedIn";
import { ShopVouchers } from "./buyer/ShopVouchers";
import { href, type Route, SECTIONS, useRoute } from "./route";
import { Overview } from "./sales/Overview";
import { SalePage } from "./sales/SalePage";
import { Setup } from "./setup/Setup";
import { VoucherForm } from "./setup/VoucherForm";
import { ShopList } from "./shops/ShopList";
import { Till } from "./till/Till";
import { Heading } from "./ui/Heading";

const LABELS: Record<Route["section"], string> = { sales: "Sales", setup: "Set up", till: "Till", buy: "Buyer’s view" };

export function App({ session }: { session: Session }): ReactElement {
  const route = useRoute();
  const seat = route.section === "buy" ? "buyer" : "staff";
  return (
    <>
      <header className="masthead">
        <span className="brand">
          <img src={icon} alt="" width={26} height={26} /> Flashgate
        </span>
        <nav aria-label="Sections">
          {SECTIONS.map((section) => (
            <a key={section} href={href({ section })} aria-current={section === route.section ? "page" : undefined}>
              {LABELS[section]}
            </a>
          ))}
        </nav>
      </header>
      <SignedIn key={seat} seat={seat} devToken={seat === "buyer" ? session.buyerToken : session.adminToken}>
        <View key={href(route)} {...route} />
      </SignedIn>
    </>
  );
}

function View({ section, id }: Route): ReactElement {
  switch (section) {
    case "sales":
      return id ? <SalePage voucherId={id} /> : <Overview />;
    case "setup":
      return id ? <VoucherForm shopId={id} /> : <Setup />;
    case "till":
      return <Till />;
    case "buy":
      if (id) return <ShopVouchers shopId={id} />;
      return (
        <>
          <Heading title="Shops" detail="What a buyer sees. Purchases here are real orders." />
          <ShopList title="Choose a shop" section="buy" />
        </>
      );
  }
}
