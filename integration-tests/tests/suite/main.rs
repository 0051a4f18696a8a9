//! Black-box tests of the `interlock` binary. They are one program, so that they link once.

#![allow(clippy::unwrap_used)]
