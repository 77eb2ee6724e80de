import { type ReactElement, useState } from "react";
import { useClient } from "urql";
import { graphql } from "../../generated";
import type { SaleFragment, UpdateSaleInput } from "../../generated/graphql";
import { formatCount } from "../format";
import { Field } from "../ui/Field";
import { type Problem, problemsOf } from "../ui/Form";
import { FormDialog } from "../ui/FormDialog";
import { Notice } from "../ui/Notice";

const UPDATE_SALE = graphql(`
  mutation UpdateSale($voucherId: ID!, $input: UpdateSaleInput!) {
    updateSale(voucherId: $voucherId, input: $input) {
      userErrors {
        ...Problem
      }
    }
  }
`);

const LIST_VOUCHER = graphql(`
  mutation ListVoucher($id: ID!) {
    updateVoucher(id: $id, input: { listed: true }) {
      userErrors {
        ...Problem
      }
    }
  }
`);

interface Props {
  sale: SaleFragment;
  listed: boolean;
  onListed: () => void;
}

export function SaleControls({ sale, listed, onListed }: Props): ReactElement {
  const client = useClient();
  const [restocking, setRestocking] = useState(false);
  const [problems, setProblems] = useState<Problem[]>([]);

  async function update(input: UpdateSaleInput): Promise<Problem[]> {
    const { data, error } = await client.mutation(UPDATE_SALE, { voucherId: sale.id, input });
    return problemsOf(error, data?.updateSale);
  }

  async function list(): Promise<void> {
    const { data, error } = await client.mutation(LIST_VOUCHER, { id: sale.id });
    setProblems(problemsOf(error, data?.updateVoucher));
    onListed();
  }

  return (
    <>
      <div className="buttons">
        {!listed && <button onClick={() => void list()}>List it</button>}
        <button onClick={() => void update({ paused: !sale.paused }).then(setProblems)}>
          {sale.paused ? "Resume" : "Pause"}
        </button>
        <button onClick={() => setRestocking(true)}>Restock</button>
      </div>
      {problems[0] && <Notice tone="bad">{problems[0].message}</Notice>}
      {restocking && (
        <FormDialog
          title="Restock"
          action="Set stock"
          onSubmit={(values) => update({ stock: Number(values("stock")) })}
          onClose={() => setRestocking(false)}
        >
          <Field
            name="stock"
            label="Total stock"
            type="number"
            required
            defaultValue={sale.stock}
            hint={`Includes the ${formatCount(sale.sold)} sold. To lower it, pause the sale first.`}
          />
        </FormDialog>
      )}
    </>
  );
}
