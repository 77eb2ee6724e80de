import { graphql } from "../../generated";

export const ORDER = graphql(`
  query Order($id: ID!) {
    order(id: $id) {
      ...OrderRow
    }
  }
`);
