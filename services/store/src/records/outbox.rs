//! Messages that wait for delivery.
