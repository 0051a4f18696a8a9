//! Which runtime the connections to PostgreSQL belong to.
//!
//! A socket works only while the runtime that opened it runs. Each HTTP worker has a runtime, and they stop one by one,
//! while the last requests and the server's last records still use the pools.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::OnceLock;

use tokio::runtime::Handle;

static HOME: OnceLock<Handle> = OnceLock::new();

/// The first caller's runtime must last as long as the process uses the database.
pub(crate) fn settle_here() {
    HOME.get_or_init(Handle::current);
}

/// For work that may make a pool open a connection.
pub(crate) async fn at_home<F: Future>(mut work: Pin<&mut F>) -> F::Output {
    poll_fn(|context| {
        let _entered = HOME.get().map(Handle::enter);
        work.as_mut().poll(context)
    })
    .await
}
