"""Every use of Dagster's private API, each under a contract test.

Stock Dagster spends some 400 ms a document on the events of this graph. What is here brings that
to a few. On an instance with other storage, everything stays correct and is only slower.
"""
