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
    blocked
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

graphql(`
  fragment Branches on Voucher {
    alsoAt {
      id
      name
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
      price {
        ...Money
      }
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
