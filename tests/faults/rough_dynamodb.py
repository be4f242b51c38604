"""DynamoDB on a bad day: throttled calls, conflicting transactions, empty pages, unread keys."""

import random
from collections import Counter

from botocore.exceptions import ClientError


class RoughClient:
    """Never twice in a row, since the table gives up on a call that keeps failing."""

    def __init__(self, client):
        self._client, self._random, self._was_rough = client, random.Random(0), False
        self.troubles = Counter()

    def get_item(self, **request):
        self._may_throttle()
        return self._client.get_item(**request)

    def put_item(self, **request):
        self._may_refuse("conflict", "TransactionConflictException")
        return self._client.put_item(**request)

    def delete_item(self, **request):
        self._may_throttle()
        return self._client.delete_item(**request)

    def transact_write_items(self, **request):
        reasons = [{"Code": "TransactionConflict"}, {"Code": "None"}]
        self._may_refuse("conflict", "TransactionCanceledException", CancellationReasons=reasons)
        return self._client.transact_write_items(**request)

    def batch_get_item(self, **request):
        if self._is_due("unread keys"):
            return {"Responses": {}, "UnprocessedKeys": request["RequestItems"]}
        return self._client.batch_get_item(**request)

    def query(self, ExclusiveStartKey=None, **request):
        self._may_throttle()
        if self._is_due("empty page"):
            return {"Items": [], "LastEvaluatedKey": ExclusiveStartKey or {}}
        onward = {"ExclusiveStartKey": ExclusiveStartKey} if ExclusiveStartKey else {}
        return self._client.query(**request, **onward)

    def _may_throttle(self):
        self._may_refuse("throttled", "ProvisionedThroughputExceededException")

    def _may_refuse(self, trouble, code, **more):
        if self._is_due(trouble):
            raise ClientError({"Error": {"Code": code}, **more}, "call")

    def _is_due(self, trouble):
        self._was_rough = not self._was_rough and self._random.random() < 0.05
        self.troubles[trouble] += self._was_rough
        return self._was_rough
