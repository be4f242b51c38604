"""The index on OpenSearch: a server of your own, a managed domain or a Serverless collection.

It only ever adds documents, searches, and deletes by the ids that searches give. Serverless has
no refresh, no delete-by-query and, in some collections, no chosen ids or updates.
"""
