//! Mounts routes from their own OpenAPI descriptions, so that no route can be served without being described. The
//! tests of who is denied walk that description.

use std::collections::BTreeMap;
use std::future::ready;
use std::sync::LazyLock;

use actix_web::http::Method;
use actix_web::middleware::DefaultHeaders;
use actix_web::{Resource, Route, Scope, web};
use interlock_control::Error;
use interlock_protocol::api::Problem;
use serde_json::{Value, json};
use utoipa::OpenApi;
use utoipa::openapi::HttpMethod;

use crate::error::{ApiError, Reply, wrong_method};
use crate::routes;

const API_PREFIX: &str = "/api/v1";

pub(crate) struct Endpoint {
    /// The description has these two as well, but building it would slow the start and stay in memory.
    pub path: fn() -> String,
    pub methods: fn() -> Vec<HttpMethod>,
    /// A description of this one operation.
    pub describe: fn() -> utoipa::openapi::OpenApi,
    pub attach: fn(Route) -> Route,
}

/// Lists a module's handlers, each of which has a `#[utoipa::path]`.
macro_rules! endpoints {
    ($($handler:ident),* $(,)?) => {
        pub(crate) const ENDPOINTS: &[crate::endpoint::Endpoint] = &[$({
            #[derive(utoipa::OpenApi)]
            #[openapi(paths($handler))]
            struct Description;
            pastey::paste! { type Described = [<__path_ $handler>]; }
            crate::endpoint::Endpoint {
                path: <Described as utoipa::Path>::path,
                methods: <Described as utoipa::Path>::methods,
                describe: <Description as utoipa::OpenApi>::openapi,
                attach: |route| route.to($handler),
            }
        }),*];
    };
}
pub(crate) use endpoints;

type Operations = Vec<(Method, &'static Endpoint)>;

static BY_PATH: LazyLock<BTreeMap<String, Operations>> = LazyLock::new(|| {
    let mut by_path = BTreeMap::<String, Operations>::new();
    for endpoint in routes::all() {
        let operations = (endpoint.methods)().into_iter().map(|method| (method_of(&method), endpoint));
        by_path.entry((endpoint.path)()).or_default().extend(operations);
    }
    by_path
});

fn method_of(described: &HttpMethod) -> Method {
    match described {
        HttpMethod::Get => Method::GET,
        HttpMethod::Post => Method::POST,
        HttpMethod::Put => Method::PUT,
        HttpMethod::Patch => Method::PATCH,
        HttpMethod::Delete => Method::DELETE,
        HttpMethod::Head => Method::HEAD,
        HttpMethod::Options => Method::OPTIONS,
        HttpMethod::Trace => Method::TRACE,
    }
}

pub fn configure(config: &mut web::ServiceConfig) {
    let mut below_prefix = Vec::new();
    for path in BY_PATH.keys() {
        match path.strip_prefix(API_PREFIX) {
            Some(rest) => below_prefix.push((rest, path.as_str())),
            None => drop(config.service(resource(path, path))),
        }
    }
    let headers = DefaultHeaders::new().add(("cache-control", "no-store")).add(("x-content-type-options", "nosniff"));
    config.service(scope(API_PREFIX, below_prefix).wrap(headers));
}

/// The router tries one pattern after another, and each with a parameter is a regular expression. So the paths that
/// begin with the same one share a scope. Each of `paths` is what follows `prefix`, and the whole.
fn scope(prefix: &str, paths: Vec<(&str, &str)>) -> Scope {
    let (mut outer, mut inner) = (web::scope(prefix), BTreeMap::<&str, Vec<_>>::new());
    for (rest, whole) in paths {
        match rest.find('}').map(|end| rest.split_at(end + 1)) {
            Some((head, tail)) if tail.is_empty() || tail.starts_with('/') => {
                inner.entry(head).or_default().push((tail, whole));
            }
            _ => outer = outer.service(resource(rest, whole)),
        }
    }
    let outer = inner.into_iter().fold(outer, |outer, (head, paths)| outer.service(scope(head, paths)));
    outer.default_service(web::to(unknown_route))
}

fn resource(pattern: &str, path: &str) -> Resource {
    let operations = &BY_PATH[path];
    let allowed = operations.iter().map(|(method, _)| method.as_str()).collect::<Vec<_>>().join(", ");
    let mut resource = web::resource(pattern).default_service(web::to(move || ready(wrong_method(&allowed))));
    for (method, endpoint) in operations {
        resource = resource.route((endpoint.attach)(web::method(method.clone())));
    }
    if path == routes::backend::PATH { routes::backend::with_lock_methods(resource) } else { resource }
}

async fn unknown_route() -> Reply<()> {
    Err(ApiError(Error::NotFound("There is no such route. /api/v1/openapi.json lists those there are.".to_owned())))
}

#[derive(OpenApi)]
#[openapi(
    info(title = "Interlock", description = "The one path from a merged commit to changed infrastructure."),
    components(schemas(Problem))
)]
struct Frame;

/// The whole description.
pub(crate) fn openapi() -> Value {
    let mut description = json!(routes::all().fold(Frame::openapi(), |all, one| all.merge_from((one.describe)())));
    description["security"] = json!([{"token": []}]);
    description["components"]["securitySchemes"] = json!({
        "token": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"},
        "backend": {"type": "http", "scheme": "basic", "description": "Any name, with a token as the password."},
    });
    for (path, item) in description["paths"].as_object_mut().into_iter().flatten() {
        for operation in item.as_object_mut().into_iter().flat_map(|item| item.values_mut()) {
            add_common_parts(path, operation);
        }
    }
    description
}

/// Every path parameter is text, and every failure is a `Problem`.
fn add_common_parts(path: &str, operation: &mut Value) {
    let names = path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
    let in_path = names.map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}));
    operation["parameters"] = in_path.chain(operation["parameters"].as_array().cloned().unwrap_or_default()).collect();
    operation["responses"]["default"] = json!({
        "description": "Refused or failed.",
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}},
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reference_in_the_description_resolves() {
        let description = openapi();
        let text = description.to_string();
        let references: Vec<&str> =
            text.split("\"$ref\":\"#").skip(1).filter_map(|rest| rest.split('"').next()).collect();
        assert!(references.len() > 100);
        for reference in references {
            assert!(description.pointer(reference).is_some(), "{reference}");
        }
    }

    /// A request that has entered a scope is not offered to a later one.
    #[test]
    fn no_path_has_a_word_before_a_parameter_where_another_has_a_parameter() {
        let is_parameter = |segment: &str| segment.starts_with('{');
        for (one, other) in BY_PATH.keys().flat_map(|one| BY_PATH.keys().map(move |other| (one, other))) {
            let mut segments = one.split('/').zip(other.split('/')).enumerate();
            if let Some((place, (own, theirs))) = segments.find(|(_, (own, theirs))| own != theirs) {
                let opens_scope = one.split('/').skip(place).any(is_parameter);
                assert!(!(opens_scope && is_parameter(theirs)), "{own} in {one} hides {other}");
            }
        }
    }

    /// Merging keeps the first of two schemas with one name, and would misdescribe the other.
    #[test]
    fn no_two_schemas_share_a_name() {
        let mut seen = BTreeMap::new();
        for components in routes::all().filter_map(|endpoint| (endpoint.describe)().components) {
            for (name, schema) in components.schemas {
                let schema = json!(schema);
                let first = seen.entry(name.clone()).or_insert_with(|| schema.clone());
                assert!(*first == schema, "two types are named {name}: give one `#[schema(as = …)]`");
            }
        }
    }

    #[test]
    fn every_operation_has_its_own_id_and_a_summary() {
        let description = openapi();
        let operations =
            description["paths"].as_object().unwrap().values().flat_map(|item| item.as_object().unwrap().values());
        let mut ids = std::collections::HashSet::new();
        for operation in operations {
            assert!(ids.insert(operation["operationId"].as_str().unwrap()), "{operation}");
            assert!(operation["summary"].is_string(), "{operation}");
        }
        assert_eq!(ids.len(), routes::all().count());
    }
}
