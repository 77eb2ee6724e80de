//! Finds a request that reaches each type of the schema, so that a new field is tried without being named here.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::LazyLock,
};

use apollo_compiler::{Schema, schema::FieldDefinition};

use crate::support::*;

static SCHEMA: LazyLock<Schema> =
    LazyLock::new(|| Schema::parse(include_str!("../../../schema.graphql"), "schema.graphql").unwrap());

/// Stands for the selections in a route.
const HOLE: &str = "@";

/// For each type, a request with a `HOLE` in one object of that type.
pub struct Routes {
    by_type: BTreeMap<String, String>,
    order: String,
    code: String,
}

/// A field, and the way to it.
pub struct Reached<'a> {
    route: &'a str,
    pub name: &'static str,
    /// With its arguments.
    call: String,
    is_list: bool,
    pub is_of_objects: bool,
    ty: &'static str,
}

impl Reached<'_> {
    /// Selects the field under so many aliases.
    pub fn query(&self, times: usize) -> String {
        let inner = if self.is_of_objects { "{ __typename }" } else { "" };
        self.route.replace(HOLE, &aliases(times, &format!("{} {inner}", self.call)))
    }

    /// The value of the first alias.
    pub fn value_in<'a>(&self, reply: &'a Value) -> &'a Value {
        let mut value = &reply["data"];
        while value.get("a0").is_none() {
            match value {
                Value::Object(fields) => value = fields.values().next().unwrap(),
                Value::Array(items) if !items.is_empty() => value = &items[0],
                _ => return &Value::Null,
            }
        }
        &value["a0"]
    }
}

impl Routes {
    /// Walks the schema breadth first, and takes the first field that really leads to an object.
    pub async fn find(caller: &Client, order: &str, code: &str) -> Self {
        let starts = [
            ("Query", "{ @ }".to_owned()),
            ("SeckillPayload", "mutation { seckill(voucherId: 101) { @ } }".into()),
            ("ShopPayload", r#"mutation { createShop(input: { name: "", address: "" }) { @ } }"#.into()),
            ("OrdersPayload", Self::payment(caller).await),
        ];
        let mut next = VecDeque::from_iter(starts.iter().map(|(ty, _)| ty.to_string()));
        let by_type = starts.map(|(ty, route)| (ty.to_owned(), route)).into();
        let mut routes = Self { by_type, order: order.into(), code: code.into() };
        while let Some(parent) = next.pop_front() {
            let mut found = BTreeMap::new();
            for field in routes.fields_of(&parent).filter(|it| it.is_of_objects) {
                if routes.by_type.contains_key(field.ty) || found.contains_key(field.ty) {
                    continue;
                }
                let reply = caller.raw(&field.query(1), json!({})).await;
                if !field.value_in(&reply).is_null() && *field.value_in(&reply) != json!([]) {
                    found.insert(field.ty.to_owned(), field.route.replace(HOLE, &format!("{} {{ @ }}", field.call)));
                }
            }
            next.extend(found.keys().cloned());
            routes.by_type.extend(found);
        }
        routes
    }

    /// It is refused, since the orders have been used, and so lists them and an error for each.
    async fn payment(caller: &Client) -> String {
        let own = caller.ask("{ myOrders(first: 2) { nodes { id } } }", json!({})).await;
        format!(
            r#"mutation {{ payOrders(ids: {}, paymentReference: "a") {{ @ }} }}"#,
            json!(client::ids_of(&own["nodes"]))
        )
    }

    /// Every list of the schema. The payloads all have the same `userErrors`, so those that were reached stand for the rest.
    pub fn lists(&self) -> Vec<Reached<'_>> {
        for (name, ty) in SCHEMA.types.iter().filter(|(name, _)| !name.starts_with("__")) {
            let mut fields = ty.as_object().into_iter().flat_map(|object| object.fields.values());
            let has_list = fields.any(|field| field.ty.is_list() && field.name != "userErrors");
            assert!(!has_list || self.by_type.contains_key(name.as_str()), "no request reaches a {name}");
        }
        self.by_type.keys().flat_map(|ty| self.fields_of(ty)).filter(|field| field.is_list).collect()
    }

    pub fn fields_of_queries(&self) -> Vec<Reached<'_>> {
        self.by_type.keys().flat_map(|ty| self.fields_of(ty)).filter(|field| field.route.starts_with('{')).collect()
    }

    fn fields_of<'a>(&'a self, ty: &str) -> impl Iterator<Item = Reached<'a>> + use<'a> {
        let route = &self.by_type[ty];
        SCHEMA.get_object(ty).unwrap().fields.values().map(move |field| Reached {
            route,
            name: &field.name,
            call: self.call(field),
            is_list: field.ty.is_list(),
            is_of_objects: SCHEMA.get_object(field.ty.inner_named_type()).is_some(),
            ty: field.ty.inner_named_type(),
        })
    }

    fn call(&self, field: &FieldDefinition) -> String {
        let needed = field.arguments.iter().filter(|argument| argument.is_required() || argument.name == "first");
        let arguments = Vec::from_iter(needed.map(|argument| {
            let value = match (field.name.as_str(), argument.name.as_str()) {
                (_, "first") | ("shop", "id") | ("entries", "voucherId") => json!(1),
                ("voucher", "id") => json!(101),
                ("order", "id") => json!(self.order),
                (_, "code") => json!(self.code),
                (_, "buyerId") => json!("ann"),
                (_, "from") => json!("2020-01-01T00:00:00Z"),
                (_, "until") => json!("2120-01-01T00:00:00Z"),
                (field, argument) => panic!("give {field}({argument}) a value here"),
            };
            format!("{}: {value}", argument.name)
        }));
        if arguments.is_empty() { field.name.to_string() } else { format!("{}({})", field.name, arguments.join(", ")) }
    }
}
