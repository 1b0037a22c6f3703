"""Site readiness: what CCBot gets from a site, why not, and what to change."""
