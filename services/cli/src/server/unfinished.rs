//! Requests that a stopping server gives up.
//!
//! A worker drops them after it has left its runtime, and a database connection that is dropped there panics.

use std::pin::Pin;
use std::task::{Context, Poll};

use actix_web::body::{BodySize, MessageBody};
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;
use actix_web::web::Bytes;
use tokio::runtime::Handle;

pub async fn drop_in_runtime(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let response = InRuntime::new(next.call(request)).await?;
    Ok(response.map_body(|_, body| InRuntime::new(body)))
}

/// Drops what it holds inside the runtime in which it was made.
struct InRuntime<T> {
    /// `None` only while it is dropped.
    held: Option<Pin<Box<T>>>,
    runtime: Handle,
}

impl<T> InRuntime<T> {
    fn new(held: T) -> InRuntime<T> {
        InRuntime { held: Some(Box::pin(held)), runtime: Handle::current() }
    }
}

impl<T> Drop for InRuntime<T> {
    fn drop(&mut self) {
        let _entered = self.runtime.enter();
        self.held = None;
    }
}

impl<T: Future> Future for InRuntime<T> {
    type Output = T::Output;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T::Output> {
        self.held.as_mut().map_or(Poll::Pending, |work| work.as_mut().poll(context))
    }
}

impl<T: MessageBody> MessageBody for InRuntime<T> {
    type Error = T::Error;

    fn size(&self) -> BodySize {
        self.held.as_deref().map_or(BodySize::None, T::size)
    }

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Bytes, T::Error>>> {
        self.held.as_mut().map_or(Poll::Ready(None), |body| body.as_mut().poll_next(context))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    struct Connection<'a>(&'a Cell<bool>);

    impl Drop for Connection<'_> {
        fn drop(&mut self) {
            self.0.set(Handle::try_current().is_ok());
        }
    }

    #[test]
    fn what_a_request_holds_is_dropped_in_its_runtime_even_after_that_has_stopped() {
        let (runtime, had_runtime) = (tokio::runtime::Builder::new_current_thread().build().unwrap(), Cell::new(false));
        let request = {
            let _entered = runtime.enter();
            InRuntime::new(Connection(&had_runtime))
        };
        drop(runtime);
        drop(request);
        assert!(had_runtime.get());
    }
}
