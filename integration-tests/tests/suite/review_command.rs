//! `interlock review`, without a server.
