import type { ReactElement } from "react";
import { useNavigate } from "react-router";
import { graphql } from "../../generated";
import type { UpdateShopInput } from "../../generated/graphql";
import type { Problem } from "../api/problems";
import { unlessGone, useChange } from "../api/useChange";
import { useCreate } from "../api/useCreate";
import { useLatest } from "../api/useLatest";
import { useRights } from "../auth/rights";
import { DialogButton } from "../forms/DialogButton";
import { Form } from "../forms/Form";
import { t } from "../i18n";
import { Badge } from "../ui/Badge";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { MANAGED_SHOP, ManagedShop, type Shop } from "./ManagedShop";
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
  return <ManagedShop>{(shop) => <ShopForm shop={shop} />}</ManagedShop>;
}

function ShopForm({ shop }: { shop: Shop }): ReactElement {
  const [change, navigate, types, { isAdmin }] = [useChange(), useNavigate(), useShopTypes(), useRights()];
  const { id, name, blocked } = shop;
  const withLatest = useLatest(MANAGED_SHOP, { id });
  const storedOf = (it: Shop): object => ({ ...it, typeId: it.type?.id });
  const update = (input: UpdateShopInput): Promise<Problem[]> => change(UPDATE_SHOP, { id, input });
  return (
    <div className="narrow">
      <Heading title={t("Edit {name}", { name })} detail={blocked && <Badge value="BLOCKED" />}>
        <DialogButton
          label={t("Block")}
          hidden={!isAdmin || blocked}
          title={t("Block {title}?", { title: name })}
          action={t("Block it")}
          onSubmit={() => update({ blocked: true })}
        >
          <p>
            {t(
              "The public no longer sees the shop, each of its vouchers is blocked, and nobody can list a new one. Sold codes go on working.",
            )}
          </p>
        </DialogButton>
        <DialogButton
          label={t("Unblock")}
          hidden={!isAdmin || !blocked}
          title={t("Lift the block on {title}?", { title: name })}
          action={t("Lift the block")}
          onSubmit={() => update({ blocked: false })}
        >
          <p>{t("Its vouchers stay blocked until you lift the block on each.")}</p>
        </DialogButton>
        <DialogButton
          label={t("Delete")}
          hidden={!isAdmin}
          title={t("Delete {name}?", { name })}
          action={t("Delete shop")}
          onSubmit={() => change(DELETE_SHOP, { id }).then(unlessGone)}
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
              stored={storedOf(shop)}
              onSubmit={(input, edits) =>
                withLatest((latest) => edits.save(input, storedOf(latest.shop ?? shop), update))
              }
              onDone={() => navigate(`/setup/${id}`)}
            >
              <ShopFields shop={shop} types={shopTypes} />
            </Form>
          )}
        </Loaded>
      </section>
    </div>
  );
}
