import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { CreateShopTypeInput, ShopTypesQuery } from "../../generated/graphql";
import { unlessGone, useChange } from "../api/useChange";
import { useCreate } from "../api/useCreate";
import { useLatest } from "../api/useLatest";
import { type Load, useLoad } from "../api/useLoad";
import { DialogButton } from "../forms/DialogButton";
import { Field, NumberField } from "../forms/Field";
import type { Values } from "../forms/values";
import { t } from "../i18n";
import { Loaded } from "../ui/Loaded";
import { Table } from "../ui/Table";

const SHOP_TYPES = graphql(`
  query ShopTypes {
    shopTypes {
      id
      name
      icon
      position
    }
  }
`);

const CREATE_TYPE = graphql(`
  mutation CreateType($input: CreateShopTypeInput!) {
    payload: createShopType(input: $input) {
      made: shopType {
        id
      }
      userErrors {
        ...Problem
      }
    }
  }
`);

const UPDATE_TYPE = graphql(`
  mutation UpdateType($id: ID!, $input: UpdateShopTypeInput!) {
    payload: updateShopType(id: $id, input: $input) {
      userErrors {
        ...Problem
      }
    }
  }
`);

const DELETE_TYPE = graphql(`
  mutation DeleteType($id: ID!) {
    payload: deleteShopType(id: $id) {
      userErrors {
        ...Problem
      }
    }
  }
`);

export function useShopTypes(): Load<ShopTypesQuery> {
  return useLoad(SHOP_TYPES, {});
}

export function ShopTypes(): ReactElement {
  const [change, create] = [useChange(), useCreate(CREATE_TYPE, () => "/setup")];
  const withLatest = useLatest(SHOP_TYPES, {});
  return (
    <section className="card" aria-label={t("Shop types")}>
      <div className="heading">
        <div>
          <h2>{t("Shop types")}</h2>
        </div>
        <DialogButton
          label={t("New type")}
          title={t("New shop type")}
          action={t("Create type")}
          read={readType}
          onSubmit={create}
        >
          <TypeFields />
        </DialogButton>
      </div>
      <Loaded load={useShopTypes()}>
        {({ shopTypes }) => (
          <Table headings={[t("Name"), ""]} rows={shopTypes}>
            {(type) => (
              <>
                <td>{type.name}</td>
                <td>
                  <div className="buttons">
                    <DialogButton
                      label={t("Edit")}
                      title={t("Edit {name}", { name: type.name })}
                      action={t("Save")}
                      read={readType}
                      stored={type}
                      onSubmit={(input, edits) =>
                        withLatest(({ shopTypes }) =>
                          edits.save(input, shopTypes.find(({ id }) => id === type.id) ?? type, (input) =>
                            change(UPDATE_TYPE, { id: type.id, input }),
                          ),
                        )
                      }
                    >
                      <TypeFields type={type} />
                    </DialogButton>
                    <DialogButton
                      label={t("Delete")}
                      title={t("Delete {name}?", { name: type.name })}
                      action={t("Delete type")}
                      onSubmit={() => change(DELETE_TYPE, { id: type.id }).then(unlessGone)}
                    >
                      <p>{t("No shop may still have this type.")}</p>
                    </DialogButton>
                  </div>
                </td>
              </>
            )}
          </Table>
        )}
      </Loaded>
    </section>
  );
}

function TypeFields({ type }: { type?: ShopTypesQuery["shopTypes"][number] }): ReactElement {
  return (
    <>
      <Field name="name" label={t("Name")} initial={type?.name} required />
      <Field name="icon" label={t("Icon")} initial={type?.icon} hint={t("The address of a picture")} />
      <NumberField
        name="position"
        label={t("Position")}
        initial={type?.position ?? 0}
        hint={t("The lowest comes first")}
        required
      />
    </>
  );
}

function readType(values: Values): CreateShopTypeInput {
  return { name: values.text("name")!, icon: values.text("icon"), position: values.count("position") };
}
