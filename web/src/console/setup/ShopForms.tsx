import type { ReactElement } from "react";
import { useNavigate } from "react-router";
import { graphql } from "../../generated";
import { unlessGone, useChange } from "../api/useChange";
import { useCreate } from "../api/useCreate";
import { useRights } from "../auth/rights";
import { DialogButton } from "../forms/DialogButton";
import { Form } from "../forms/Form";
import { t } from "../i18n";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { ManagedShop } from "./ManagedShop";
import { readShop, ShopFields } from "./ShopFields";
import { useShopTypes } from "./ShopTypes";

const CREATE_SHOP = graphql(`
  mutation CreateShop($input: CreateShopInput!) {
    payload: createShop(input: $input) {
      made: shop {
        id
      }
      userErrors {
        ...Problem
      }
    }
  }
`);

const UPDATE_SHOP = graphql(`
  mutation UpdateShop($id: ID!, $input: UpdateShopInput!) {
    payload: updateShop(id: $id, input: $input) {
      userErrors {
        ...Problem
      }
    }
  }
`);

const DELETE_SHOP = graphql(`
  mutation DeleteShop($id: ID!) {
    payload: deleteShop(id: $id) {
      userErrors {
        ...Problem
      }
    }
  }
`);

export function NewShop(): ReactElement {
  const create = useCreate(CREATE_SHOP, (id) => `/setup/${id}`);
  return (
    <section className="card" aria-label={t("New shop")}>
      <h2>{t("New shop")}</h2>
      <Loaded load={useShopTypes()}>
        {({ shopTypes }) => (
          <Form action={t("Create shop")} read={readShop} onSubmit={create}>
            <ShopFields types={shopTypes} />
          </Form>
        )}
      </Loaded>
    </section>
  );
}

export function EditShop(): ReactElement {
  const [change, navigate, types, { isAdmin }] = [useChange(), useNavigate(), useShopTypes(), useRights()];
  return (
    <ManagedShop>
      {(shop) => (
        <div className="narrow">
          <Heading title={t("Edit {name}", { name: shop.name })}>
            <DialogButton
              label={t("Delete")}
              hidden={!isAdmin}
              title={t("Delete {name}?", { name: shop.name })}
              action={t("Delete shop")}
              onSubmit={() => change(DELETE_SHOP, { id: shop.id }).then(unlessGone)}
              onDone={() => navigate("/setup")}
            >
              <p>{t("This is for good. Its vouchers must be deleted first.")}</p>
            </DialogButton>
          </Heading>
          <section className="card">
            <Loaded load={types}>
              {({ shopTypes }) => (
                <Form
                  action={t("Save")}
                  read={readShop}
                  onSubmit={(_, edits) => change(UPDATE_SHOP, { id: shop.id, input: edits.over() })}
                  onDone={() => navigate(`/setup/${shop.id}`)}
                >
                  <ShopFields shop={shop} types={shopTypes} />
                </Form>
              )}
            </Loaded>
          </section>
        </div>
      )}
    </ManagedShop>
  );
}
