//! A repository's connection to its forge, and what is reported there.
