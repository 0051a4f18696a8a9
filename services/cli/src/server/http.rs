//! The HTTP server: the API and the pages, behind the middleware that every request passes.

use std::time::Duration;

use actix_web::dev::Server;
use actix_web::{App, HttpServer, middleware, web};
use anyhow::Result;
use interlock_control::Control;

use super::listeners::Listeners;
use super::outages;

/// Handlers only wait; git, hashing and reviews run on other threads.
const MAX_HTTP_WORKERS: usize = 4;
const LAST_REQUESTS_SECONDS: u64 = 10;

pub fn start(control: &Control, listeners: Listeners) -> Result<Server> {
    let control = web::Data::new(control.clone());
    let app = move || {
        App::new()
            .app_data(control.clone())
            .configure(interlock_api::configure)
            .configure(interlock_web::configure)
            .wrap(middleware::from_fn(interlock_api::record_refusal))
            .wrap(middleware::from_fn(interlock_api::limit_rate))
            .wrap(middleware::from_fn(outages::answer_in_time))
            .wrap(middleware::from_fn(interlock_api::log_request))
            .wrap(middleware::from_fn(super::unfinished::drop_in_runtime))
    };
    let server = HttpServer::new(app)
        .workers(std::thread::available_parallelism().map_or(1, usize::from).min(MAX_HTTP_WORKERS))
        .tcp_nodelay(true)
        // Longer than clients keep an idle connection, so that the server never closes one that is about to be used.
        .keep_alive(Duration::from_secs(120))
        // Ends the waiting claim of a runner that has died, which would otherwise be handed a job.
        .h1_allow_half_closed(false)
        .disable_signals()
        .shutdown_timeout(LAST_REQUESTS_SECONDS);
    let server = server.listen(listeners.plain)?;
    Ok(match listeners.secure {
        Some((listener, tls)) => server.listen_rustls_0_23(listener, tls)?.run(),
        None => server.run(),
    })
}
