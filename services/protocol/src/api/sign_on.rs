//! Single sign-on and second factors.
