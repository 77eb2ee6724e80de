import { graphql } from "../../generated";

export const UPDATE_VOUCHER = graphql(`
  mutation UpdateVoucher($id: ID!, $input: UpdateVoucherInput!) {
    payload: updateVoucher(id: $id, input: $input) {
      userErrors {
        ...Problem
      }
    }
  }
`);

export const DELETE_VOUCHER = graphql(`
  mutation DeleteVoucher($id: ID!) {
    payload: deleteVoucher(id: $id) {
      userErrors {
        ...Problem
      }
    }
  }
`);

export const UPDATE_SALE = graphql(`
  mutation UpdateSale($id: ID!, $input: UpdateSaleInput!) {
    payload: updateSale(voucherId: $id, input: $input) {
      userErrors {
        ...Problem
      }
    }
  }
`);

export const CANCEL_SALE = graphql(`
  mutation CancelSale($id: ID!) {
    payload: cancelSale(voucherId: $id) {
      userErrors {
        ...Problem
      }
    }
  }
`);

export const EXTEND_ORDERS = graphql(`
  mutation ExtendOrders($id: ID!, $until: DateTime!) {
    payload: extendOrders(voucherId: $id, until: $until) {
      userErrors {
        ...Problem
      }
    }
  }
`);
