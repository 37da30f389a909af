"""The things in a town. Each class says how one looks, and what touching it costs."""
