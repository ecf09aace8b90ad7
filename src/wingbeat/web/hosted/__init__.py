"""The monitoring platform: a Django site, its API, its mail receiver and its workers."""
