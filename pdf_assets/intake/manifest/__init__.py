"""Manifests: spreadsheets with a row for each record, which say where its file is."""
