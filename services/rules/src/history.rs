//! A state's history, and the inventory of objects.
