//! Parses and validates each GraphQL text once, since that costs more than an admission does.

use std::sync::Arc;

use async_graphql::{
    Name, ServerError, ValidationResult,
    extensions::{Extension, ExtensionContext, ExtensionFactory, NextValidation},
    parser::{
        parse_query,
        types::{ExecutableDocument, OperationDefinition},
    },
};
use moka::sync::Cache;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::{
    nesting,
    shape::{self, Shape},
};
use crate::{
    config::Settings,
    graphql::{ApiError, RequestError, Schema},
};

/// Of text, in each cache. A parsed document takes some thirty times its text.
const CAPACITY_BYTES: u64 = 1 << 20;

pub struct Document {
    pub parsed: ExecutableDocument,
    operations: Vec<(Option<Name>, OperationDefinition, Shape)>,
}

impl Document {
    pub fn operation(&self, name: Option<&str>) -> Result<(&OperationDefinition, &Shape), ApiError> {
        let found = match (name, &self.operations[..]) {
            (None, [only]) => Some(only),
            (None, _) => None,
            (name, all) => all.iter().find(|(named, ..)| named.as_deref() == name),
        };
        let unknown = || ApiError::BadRequest("`operationName` must name one of the document's operations.".into());
        found.map(|(_, operation, shape)| (operation, shape)).ok_or_else(unknown)
    }
}

pub struct Documents {
    validator: Schema,
    by_text: Cache<String, Arc<Document>>,
    /// Automatic persisted queries: a client sends a hash, and the text only if we ask for it.
    texts_by_hash: Cache<String, String>,
}

impl Documents {
    pub fn new(settings: &Settings) -> Self {
        let weight = |text: &String| text.len().max(256) as u32;
        let mut validator =
            crate::graphql::schema().extension(OnlyValidate).limit_recursive_depth(nesting::DEEPEST_NESTING);
        if !settings.introspection {
            validator = validator.disable_suggestions();
        }
        Self {
            validator: validator.finish(),
            by_text: Cache::builder().max_capacity(CAPACITY_BYTES).weigher(move |text, _| weight(text)).build(),
            texts_by_hash: Cache::builder().max_capacity(CAPACITY_BYTES).weigher(move |_, text| weight(text)).build(),
        }
    }

    pub async fn get(
        &self,
        text: Option<String>,
        extensions: Option<&Map<String, Value>>,
        settings: &Settings,
    ) -> Result<Arc<Document>, RequestError> {
        let hash = extensions.and_then(|it| it.get("persistedQuery")).map(persisted_hash).transpose()?;
        let (text, new_hash) = match (text.filter(|text| !text.is_empty()), hash) {
            (Some(text), hash) => (text, hash),
            (None, Some(hash)) => (self.texts_by_hash.get(&hash).ok_or(ApiError::PersistedQueryNotFound)?, None),
            (None, None) => return Err(ApiError::Malformed(400, "The request has no `query`.".into()).into()),
        };
        let document = match self.by_text.get(&text) {
            Some(document) => document,
            None => Box::pin(self.add(&text, settings)).await?,
        };
        if let Some(hash) = new_hash {
            if Sha256::digest(&text).iter().map(|byte| format!("{byte:02x}")).collect::<String>() != hash {
                return Err(ApiError::Malformed(400, "`sha256Hash` is not the hash of `query`.".into()).into());
            }
            self.texts_by_hash.insert(hash, text);
        }
        Ok(document)
    }

    /// Each step is safe only within the bounds that the step before has checked.
    async fn add(&self, text: &str, settings: &Settings) -> Result<Arc<Document>, RequestError> {
        if text.len() > settings.max_query_bytes {
            return Err(ApiError::Malformed(
                413,
                format!("The query is longer than {} bytes (max_query_bytes).", settings.max_query_bytes),
            )
            .into());
        }
        nesting::check(text, settings.max_value_depth)?;
        let parsed = parse_query(text).map_err(|error| RequestError(vec![error.into()]))?;
        let operations = shape::measure(&parsed, settings)?;

        let mut request = async_graphql::Request::new(String::new());
        request.set_parsed_query(parsed.clone());
        let mut errors = self.validator.execute(request).await.errors;
        if !errors.is_empty() {
            errors.truncate(20);
            return Err(RequestError(errors));
        }
        let document = Arc::new(Document { parsed, operations });
        self.by_text.insert(text.into(), document.clone());
        Ok(document)
    }
}

fn persisted_hash(extension: &Value) -> Result<String, ApiError> {
    let hash = extension["sha256Hash"].as_str().filter(|_| extension["version"] == 1);
    hash.map(str::to_lowercase)
        .ok_or_else(|| ApiError::Malformed(400, "`persistedQuery` needs `version` 1 and a `sha256Hash`.".into()))
}

/// async-graphql validates only on its way to executing. This stops it there, with or without errors.
struct OnlyValidate;

impl ExtensionFactory for OnlyValidate {
    fn create(&self) -> Arc<dyn Extension> {
        Arc::new(Self)
    }
}

#[async_trait::async_trait]
impl Extension for OnlyValidate {
    async fn validation(
        &self,
        ctx: &ExtensionContext<'_>,
        next: NextValidation<'_>,
    ) -> Result<ValidationResult, Vec<ServerError>> {
        Err(next.run(ctx).await.err().unwrap_or_default())
    }
}
