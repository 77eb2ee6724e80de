import { Fragment, type ReactElement } from "react";
import { Navigate, Route, Routes, useLocation } from "react-router";
import type { Session } from "../server";
import { type Rights, useRights } from "./auth/rights";
import { SignedIn } from "./auth/SignedIn";
import type { Seat } from "./auth/token";
import { Home } from "./buyer/Home";
import { Mine } from "./buyer/Mine";
import { Shops } from "./buyer/Shops";
import { ShopVouchers } from "./buyer/ShopVouchers";
import { VoucherPage } from "./buyer/VoucherPage";
import { type Message, t, useLanguage } from "./i18n";
import { OrderPage } from "./orders/OrderPage";
import { OrdersPage } from "./orders/OrdersPage";
import { Queues } from "./queues/Queues";
import { Report } from "./report/Report";
import { Overview } from "./sales/Overview";
import { SalePage } from "./sales/SalePage";
import { EditSale, EditVoucher } from "./setup/Edit";
import { NewVoucher } from "./setup/NewVoucher";
import { Setup } from "./setup/Setup";
import { EditShop } from "./setup/ShopForms";
import { Till } from "./till/Till";
import { useScrollMemory } from "./ui/memory";
import { Masthead } from "./ui/Masthead";
import { Notice } from "./ui/Notice";

interface Section {
  path: string;
  /** Without one, only links lead there. */
  label?: Message;
  seat: Seat;
  isFor?: (rights: Rights) => boolean;
  /** By their paths below the section's. */
  pages: Record<string, () => ReactElement>;
}

/** Each role lands on the first that is for it. */
const SECTIONS: Section[] = [
  {
    path: "/sales",
    label: "Sales",
    seat: "staff",
    isFor: (it) => it.isStaff,
    pages: { "": Overview, "/:id": SalePage, "/:id/voucher": EditVoucher, "/:id/sale": EditSale },
  },
  {
    path: "/orders",
    label: "Orders",
    seat: "staff",
    isFor: (it) => it.isStaff || it.handlesAllOrders || it.isSupport,
    pages: { "": OrdersPage, "/:id": OrderPage },
  },
  {
    path: "/report",
    label: "Report",
    seat: "staff",
    isFor: (it) => it.isStaff || it.handlesAllOrders,
    pages: { "": Report },
  },
  {
    path: "/setup",
    label: "Set up",
    seat: "staff",
    isFor: (it) => it.isStaff,
    pages: { "": Setup, "/:id": NewVoucher, "/:id/shop": EditShop },
  },
  {
    path: "/till",
    label: "Till",
    seat: "staff",
    isFor: (it) => it.isAdmin || it.tills.length > 0,
    pages: { "": Till },
  },
  { path: "/queues", label: "Queues", seat: "staff", isFor: (it) => it.isAdmin, pages: { "": Queues } },
  { path: "/home", label: "Flash sales", seat: "buyer", pages: { "": Home } },
  { path: "/voucher", seat: "buyer", pages: { "/:id": VoucherPage } },
  { path: "/buy", label: "Shops", seat: "buyer", pages: { "": Shops, "/:id": ShopVouchers } },
  { path: "/mine", label: "My vouchers", seat: "buyer", pages: { "": Mine } },
];

export function App({ session }: { session: Session }): ReactElement {
  // Nothing below is memoized, so all of it follows.
  useLanguage();
  useScrollMemory();
  const { pathname } = useLocation();
  const seat = SECTIONS.find(({ path }) => pathname.startsWith(path))?.seat ?? "staff";
  return (
    <SignedIn key={seat} seat={seat} devToken={seat === "buyer" ? session.buyerToken : session.adminToken}>
      <Seated seat={seat} />
    </SignedIn>
  );
}

function Seated({ seat }: { seat: Seat }): ReactElement {
  const rights = useRights();
  const location = useLocation();
  const notice = (location.state as { notice?: Message } | null)?.notice;
  const sections = SECTIONS.filter((section) => section.seat === seat && (section.isFor?.(rights) ?? true));
  const links = Object.fromEntries(sections.flatMap(({ path, label }) => (label ? [[path, t(label)]] : [])));
  const other: Record<string, string> = seat === "buyer" ? { "/": t("Staff’s view") } : { "/home": t("Buyer’s view") };
  return (
    <>
      <Masthead links={{ ...links, ...other }} />
      <main>
        {notice && <Notice tone="wait">{t(notice)}</Notice>}
        <Fragment key={location.pathname}>
          <Routes>
            {sections.flatMap(({ path, pages }) =>
              Object.entries(pages).map(([below, Page]) => (
                <Route key={path + below} path={path + below} element={<Page />} />
              )),
            )}
            <Route path="*" element={<Navigate to={sections[0]?.path ?? "/home"} replace />} />
          </Routes>
        </Fragment>
      </main>
    </>
  );
}
