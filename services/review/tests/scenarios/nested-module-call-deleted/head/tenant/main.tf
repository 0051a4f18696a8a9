# The store is retired.
