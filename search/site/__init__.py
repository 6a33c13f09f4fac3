"""The site's shell: middleware, help pages and health checks."""
