import type { ReactElement } from "react";
import type { CreateShopInput } from "../../generated/graphql";
import { useRights } from "../auth/rights";
import { Field, NumberField } from "../forms/Field";
import type { Values } from "../forms/values";
import { later, t } from "../i18n";
import type { Shop } from "./ManagedShop";

export function ShopFields({ shop, types }: { shop?: Shop; types: { id: string; name: string }[] }): ReactElement {
  const { isAdmin } = useRights();
  const options = [{ id: "", name: t("None") }, ...types].map(({ id, name }) => (
    <option key={id} value={id}>
      {name}
    </option>
  ));
  return (
    <>
      <Field name="name" label={t("Name")} initial={shop?.name} required />
      <Field name="address" label={t("Address")} initial={shop?.address} required />
      <div className="fields short">
        <Field name="typeId" label={t("Type")} initial={shop?.type?.id} options={options} />
        <Field name="area" label={t("Area")} initial={shop?.area} />
      </div>
      <Field name="openHours" label={t("Open hours")} initial={shop?.openHours} placeholder="10:00–22:00" />
      {shop && (
        <>
          <div className="fields">
            <NumberField name="latitude" label={t("Latitude")} initial={shop.location?.latitude} inputMode="text" />
            <NumberField name="longitude" label={t("Longitude")} initial={shop.location?.longitude} inputMode="text" />
            <NumberField name="averagePrice" label={t("A visit costs")} initial={shop.averagePrice?.amount} />
            <Field name="currency" label={t("Currency")} initial={shop.averagePrice?.currency} />
            {isAdmin && <NumberField name="rating" label={t("Rating")} initial={shop.rating} hint={t("From 0 to 5")} />}
          </div>
          <Field
            name="images"
            label={t("Pictures")}
            lines={2}
            initial={shop.images.join("\n")}
            hint={t("One address a line")}
          />
        </>
      )}
    </>
  );
}

export function readShop(values: Values): CreateShopInput {
  const [latitude, longitude] = [values.number("latitude", true), values.number("longitude", true)];
  if ((latitude === null) !== (longitude === null)) {
    values.refuse(
      latitude === null ? "latitude" : "longitude",
      later("A place needs both a latitude and a longitude."),
    );
  }
  return {
    name: values.text("name")!,
    address: values.text("address")!,
    typeId: values.text("typeId"),
    area: values.text("area"),
    openHours: values.text("openHours"),
    location: latitude === null || longitude === null ? null : { latitude, longitude },
    averagePrice: values.money("averagePrice"),
    rating: values.number("rating", true),
    images: values.lines("images"),
  };
}
