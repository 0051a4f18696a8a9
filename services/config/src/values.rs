//! Values of variables, written in HCL.
