//! Black-box tests of the interlock binary.
