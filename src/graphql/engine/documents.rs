//! Caches the checked operations of each GraphQL text, since checking a text costs more than admitting a buyer does.

use std::sync::Arc;

use apollo_compiler::{Schema, validation::Valid};
use moka::sync::Cache;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::{names, operation::Operation, purchase::Purchase, validation};
use crate::{
    config::Settings,
    graphql::{ApiError, RequestError},
};

/// The most memory that the cached documents take.
const DOCUMENTS_BYTES: u64 = 24 << 20;
/// The most memory that the texts of persisted queries take.
const PERSISTED_BYTES: u64 = 1 << 20;
/// The memory that a parsed text takes for each of its bytes, in the worst case of nothing but small values.
pub const PARSED_BYTES_PER_BYTE: usize = 40;

/// The operations of one GraphQL text.
pub struct Document(Vec<Arc<Compiled>>);

/// One checked operation.
pub struct Compiled {
    pub operation: Operation,
    /// Set if the operation is a plain `seckill`, which can be answered without async-graphql.
    pub purchase: Option<Purchase>,
    /// The most memory that the operation takes.
    pub bytes: usize,
}

impl Document {
    pub fn operation(&self, name: Option<&str>) -> Result<&Arc<Compiled>, ApiError> {
        let found = match (name, &self.0[..]) {
            (None, [only]) => Some(only),
            (None, _) => None,
            (name, all) => all.iter().find(|compiled| compiled.operation.name.as_deref() == name),
        };
        let unknown = || ApiError::BadRequest("`operationName` must name one of the document's operations.".into());
        found.ok_or_else(unknown)
    }
}

pub struct Documents {
    pub schema: Valid<Schema>,
    by_text: Cache<String, Arc<Document>>,
    /// Automatic persisted queries: a client sends a hash, and the text only if we ask for it.
    texts_by_hash: Cache<String, String>,
}

impl Documents {
    pub fn new() -> anyhow::Result<Self> {
        let weight = |text: &String, Document(all): &Document| {
            text.len() * PARSED_BYTES_PER_BYTE + all.iter().map(|it| it.operation.bytes()).sum::<usize>()
        };
        let by_text = Cache::<_, Arc<Document>>::builder().max_capacity(DOCUMENTS_BYTES);
        let texts_by_hash = Cache::<_, String>::builder().max_capacity(PERSISTED_BYTES);
        Ok(Self {
            schema: validation::schema()?,
            by_text: by_text.weigher(move |text, it| weight(text, it).try_into().unwrap_or(u32::MAX)).build(),
            texts_by_hash: texts_by_hash.weigher(|_, text| text.len() as u32 + 256).build(),
        })
    }

    pub fn get(
        &self,
        text: Option<String>,
        extensions: Option<&Map<String, Value>>,
        settings: &Settings,
        before_parsing: impl FnOnce(bool) -> Result<(), ApiError>,
    ) -> Result<Arc<Document>, RequestError> {
        let hash = extensions.and_then(|it| it.get("persistedQuery")).map(persisted_hash).transpose()?;
        let (text, new_hash) = match (text.filter(|text| !text.is_empty()), hash) {
            (Some(text), hash) => (text, hash),
            (None, Some(hash)) => (self.texts_by_hash.get(&hash).ok_or(ApiError::PersistedQueryNotFound)?, None),
            (None, None) => return Err(ApiError::Malformed(400, "The request has no `query`.".into()).into()),
        };
        let document = match self.by_text.get(&text) {
            Some(document) => document,
            None => {
                before_parsing(
                    text.contains("mutation")
                        && [names::SECKILL, names::JOIN_LINE].iter().any(|name| text.contains(name)),
                )?;
                self.add(&text, settings)?
            }
        };
        if let Some(hash) = new_hash {
            if Sha256::digest(&text).iter().map(|byte| format!("{byte:02x}")).collect::<String>() != hash {
                return Err(ApiError::Malformed(400, "`sha256Hash` is not the hash of `query`.".into()).into());
            }
            self.texts_by_hash.insert(hash, text);
        }
        Ok(document)
    }

    fn add(&self, text: &str, settings: &Settings) -> Result<Arc<Document>, RequestError> {
        if text.len() > settings.max_query_bytes {
            return Err(ApiError::Malformed(
                413,
                format!("The query is longer than {} bytes (max_query_bytes).", settings.max_query_bytes),
            )
            .into());
        }
        let compile = |operation: Operation| {
            let bytes = text.len() * PARSED_BYTES_PER_BYTE + operation.bytes();
            Arc::new(Compiled { purchase: Purchase::compile(&operation), operation, bytes })
        };
        let document = Arc::new(Document(
            validation::operations(text, &self.schema, settings)?.into_iter().map(compile).collect(),
        ));
        self.by_text.insert(text.into(), document.clone());
        // Evict at once. Otherwise the cache would take in dozens of documents before it evicts any.
        self.by_text.run_pending_tasks();
        Ok(document)
    }
}

fn persisted_hash(extension: &Value) -> Result<String, ApiError> {
    let hash = extension["sha256Hash"].as_str().filter(|_| extension["version"] == 1);
    hash.map(str::to_lowercase)
        .ok_or_else(|| ApiError::Malformed(400, "`persistedQuery` needs `version` 1 and a `sha256Hash`.".into()))
}
