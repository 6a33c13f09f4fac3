"""The parts of the site that belong to no feature: middleware, help pages and health checks."""
