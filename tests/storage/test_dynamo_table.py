from unittest.mock import Mock

import boto3
import pytest
from botocore.exceptions import ClientError, EndpointConnectionError

from tenure.errors import TenureError, Unavailable
from tenure.storage.dynamo_table import DynamoTable
from tenure.storage.table import Delete, Expect, Item, Key, LostRace, Put, Query

KEY = Key("p", "a")
WRITE = Put(Item(KEY, "body", "r1"), Expect.ABSENT)
PAIR = [WRITE, Delete(Key("p", "b"))]


def cancelled(*reasons):
    reply = {
        "Error": {"Code": "TransactionCanceledException"},
        "CancellationReasons": [{"Code": reason} for reason in reasons],
    }
    return ClientError(reply, "TransactWriteItems")


def losing_its_first_reply(meanwhile=lambda: None):
    """A table whose SDK sends the first request again, as it does after a timeout."""
    client = boto3.client("dynamodb")

    def resend_once(attempts, **_):
        if attempts == 1:
            meanwhile()
            return 0.001
        return None

    client.meta.events.register_first("needs-retry.dynamodb", resend_once)
    return DynamoTable("tenure", client)


def test_a_resent_write_that_had_landed_is_a_success(dynamo_table):
    losing_its_first_reply().transact([WRITE])
    assert dynamo_table.get(KEY) == WRITE.item

    losing_its_first_reply().transact([Delete(KEY, "r1")])
    assert dynamo_table.get(KEY) is None


def test_a_resent_write_that_was_overwritten_is_not_called_a_lost_race(dynamo_table):
    def overwrite():
        dynamo_table.transact([Put(Item(KEY, "later", "r2"), "r1")])

    with pytest.raises(Unavailable, match="may or may not"):
        losing_its_first_reply(overwrite).transact([WRITE])


def test_a_single_write_uses_no_transaction_and_reads_are_consistent():
    client = Mock(**{"get_item.return_value": {}, "query.return_value": {"Items": []}})
    table = DynamoTable("tenure", client)
    table.transact([WRITE])
    table.get(KEY)
    table.query(Query("p"))

    assert [call[0] for call in client.method_calls] == ["put_item", "get_item", "query"]
    assert all(call.kwargs["ConsistentRead"] for call in client.method_calls[1:])


def test_an_empty_page_is_not_the_end():
    row = {name: {"S": name} for name in ("pk", "sk", "body", "revision")}
    client = Mock()
    client.query.side_effect = [{"Items": [], "LastEvaluatedKey": "next"}, {"Items": [row]}]

    assert len(DynamoTable("tenure", client).query(Query("pk", limit=3))) == 1
    assert client.query.call_args.kwargs["ExclusiveStartKey"] == "next"


def test_clashes_and_throttling_are_retried_under_one_token():
    client = Mock()
    send = client.transact_write_items
    send.side_effect = [cancelled("None", "TransactionConflict"), cancelled("ThrottlingError"), {}]
    DynamoTable("tenure", client).transact(PAIR)

    assert send.call_count == 3
    assert len({call.kwargs["ClientRequestToken"] for call in send.call_args_list}) == 1


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (cancelled("TransactionConflict", "ConditionalCheckFailed"), LostRace),
        (cancelled("TransactionConflict", "None"), Unavailable),
        (EndpointConnectionError(endpoint_url="dynamodb"), Unavailable),
        (ClientError({"ResponseMetadata": {"HTTPStatusCode": 500}}, "Any"), Unavailable),
        (ClientError({"Error": {"Code": "AccessDeniedException"}}, "Any"), TenureError),
    ],
)
def test_lasting_faults_become_tenures_own(fault, raised, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    client = Mock(**{"transact_write_items.side_effect": fault})
    with pytest.raises(TenureError) as caught:
        DynamoTable("tenure", client).transact(PAIR)
    assert caught.type is raised
