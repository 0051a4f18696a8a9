//! Styles, scripts and the icon. Each address holds a hash of the content, so browsers may keep it for good.

use std::sync::LazyLock;

use actix_web::http::header;
use actix_web::{HttpRequest, HttpResponse};

use crate::reply::{self, Reply};

pub static STYLES: LazyLock<Asset> = LazyLock::new(|| {
    let content = concat!(
        include_str!("../assets/base.css"),
        include_str!("../assets/layout.css"),
        include_str!("../assets/parts.css"),
        include_str!("../assets/lists.css"),
        include_str!("../assets/run.css"),
        include_str!("../assets/entries.css"),
        include_str!("../assets/audit.css"),
        include_str!("../assets/settings.css"),
        include_str!("../assets/checks.css"),
        include_str!("../assets/drift.css"),
        include_str!("../assets/access.css"),
    );
    Asset::new("css", "text/css; charset=utf-8", content)
});
pub static PAGE_SCRIPT: LazyLock<Asset> = LazyLock::new(|| Asset::script(include_str!("../assets/page.js")));
static MORPH_SCRIPT: LazyLock<Asset> = LazyLock::new(|| Asset::script(include_str!("../assets/morph.js")));
static REFRESH_SCRIPT: LazyLock<Asset> =
    LazyLock::new(|| Asset::importing(include_str!("../assets/refresh.js"), "./morph.js", &MORPH_SCRIPT));
pub static RUN_SCRIPT: LazyLock<Asset> =
    LazyLock::new(|| Asset::importing(include_str!("../assets/run.js"), "./refresh.js", &REFRESH_SCRIPT));
pub static READING_SCRIPT: LazyLock<Asset> =
    LazyLock::new(|| Asset::importing(include_str!("../assets/reading.js"), "./refresh.js", &REFRESH_SCRIPT));
pub static ICON: LazyLock<Asset> =
    LazyLock::new(|| Asset::new("svg", "image/svg+xml", include_str!("../assets/icon.svg")));

pub struct Asset {
    url: String,
    content_type: &'static str,
    content: &'static str,
}

pub async fn serve(request: HttpRequest) -> Reply {
    match [&STYLES, &PAGE_SCRIPT, &MORPH_SCRIPT, &REFRESH_SCRIPT, &RUN_SCRIPT, &READING_SCRIPT, &ICON]
        .into_iter()
        .find(|asset| asset.url == request.path())
    {
        Some(asset) => Ok(HttpResponse::Ok()
            .content_type(asset.content_type)
            .insert_header((header::CACHE_CONTROL, "public, max-age=31536000, immutable"))
            .body(asset.content)),
        None => reply::not_found().await,
    }
}

impl Asset {
    pub fn url(&self) -> &str {
        &self.url
    }

    fn new(extension: &str, content_type: &'static str, content: &'static str) -> Asset {
        let hash = interlock_protocol::digest(content.as_bytes());
        Asset { url: format!("/assets/{hash:.16}.{extension}"), content_type, content }
    }

    /// A script whose import of `name` is pointed at the address of `module`. It is made once, and kept for good.
    fn importing(content: &str, name: &str, module: &Asset) -> Asset {
        Asset::script(content.replace(name, module.url()).leak())
    }

    fn script(content: &'static str) -> Asset {
        Asset::new("js", "text/javascript; charset=utf-8", content)
    }
}
