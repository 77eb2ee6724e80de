import type { ReactElement } from "react";
import { useClient } from "urql";
import { graphql } from "../../generated";
import { navigate } from "../route";
import { Field } from "../ui/Field";
import { Form, type Problem, problemsOf, type Values } from "../ui/Form";

const CREATE_SHOP = graphql(`
  mutation CreateShop($input: CreateShopInput!) {
    createShop(input: $input) {
      shop {
        id
      }
      userErrors {
        ...Problem
      }
    }
  }
`);

export function ShopForm(): ReactElement {
  const client = useClient();

  async function submit(values: Values): Promise<Problem[]> {
    const input = {
      name: values("name"),
      address: values("address"),
      area: values("area") || null,
      openHours: values("openHours") || null,
    };
    const { data, error } = await client.mutation(CREATE_SHOP, { input });
    if (data?.createShop.shop) navigate({ section: "setup", id: data.createShop.shop.id });
    return problemsOf(error, data?.createShop);
  }

  return (
    <section className="card">
      <Form action="Create shop" onSubmit={submit}>
        <h2>New shop</h2>
        <Field name="name" label="Name" required />
        <Field name="address" label="Address" required />
        <div className="fields">
          <Field name="area" label="Area (optional)" />
          <Field name="openHours" label="Open hours (optional)" placeholder="10:00–22:00" />
        </div>
      </Form>
    </section>
  );
}
