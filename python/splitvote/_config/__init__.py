"""Reads settings from opensearch.yml and from responses of the settings API."""
