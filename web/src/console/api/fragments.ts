import { graphql } from "../../generated";

graphql(`
  fragment Money on Money {
    amount
    currency
  }
`);

graphql(`
  fragment Voucher on Voucher {
    id
    title
    subtitle
    rules
    listed
    price {
      ...Money
    }
    value {
      ...Money
    }
    validity {
      from
      until
      days
    }
    shop {
      id
      name
    }
    sale {
      ...Sale
    }
  }
`);

// What was bought. The voucher may say something else by now.
graphql(`
  fragment Bought on Order {
    usableFrom
    usableUntil
    offer {
      title
      subtitle
      rules
      value {
        ...Money
      }
    }
    voucher {
      id
      shop {
        id
        name
      }
      sale {
        cancelledAt
      }
    }
  }
`);
