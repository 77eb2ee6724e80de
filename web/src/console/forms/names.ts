import { type Message, t } from "../i18n";

/** The labels of the API's input fields. */
const NAMES: Record<string, Message> = {
  title: "Title",
  subtitle: "Subtitle",
  rules: "Rules",
  images: "Pictures",
  price: "Price",
  value: "Value",
  "validity.from": "Usable from",
  "validity.until": "Usable until",
  "validity.days": "Usable for days",
  "extension.until": "Usable until",
  "extension.orders": "Orders",
  alsoAt: "Also taken at",
  listed: "Listed",
  blocked: "Blocked",
  stock: "Stock",
  beginsAt: "Begins",
  endsAt: "Ends",
  paused: "Paused",
  paymentWindowSeconds: "Seconds to pay",
  "draw.entriesOpenAt": "Entries open",
  waitingList: "Waiting list",
  audience: "Only for the role",
  "audience.role": "Only for the role",
  "audience.until": "For everybody from",
  waves: "Waves",
  perBuyer: "Most for one buyer",
  retries: "Further tries",
  cancelledAt: "Called off on",
  name: "Name",
  address: "Address",
  typeId: "Type",
  area: "Area",
  openHours: "Open hours",
  location: "Place on the map",
  averagePrice: "A visit costs",
  rating: "Rating",
  icon: "Icon",
  position: "Position",
};

export function labelOfField(name: string): string {
  return NAMES[name] ? t(NAMES[name]) : name;
}
