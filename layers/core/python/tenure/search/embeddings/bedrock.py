"""Amazon Titan Text Embeddings V2, on Bedrock."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

from tenure.errors import InvalidInput, Unavailable
from tenure.search.port import Vector

_FAMILY = "amazon.titan-embed-text-v2"
_DIMENSIONS = 512
# The model refuses more than 8,192 tokens, and in some scripts a character takes two.
_MAX_CHARS = 4_000
# It takes one text to a call.
_CALLS_AT_ONCE = 8


class BedrockEmbedder:
    def __init__(self, model_id: str) -> None:
        self._model_id = model_id

    @property
    def model(self) -> str:
        return f"bedrock/{self._model_id}"

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        if not self._model_id.startswith(_FAMILY):
            raise InvalidInput(
                f"On Bedrock, Tenure embeds with Titan V2; set TENURE_EMBEDDINGS to {_FAMILY}:0."
            )
        client = self._client
        with ThreadPoolExecutor(_CALLS_AT_ONCE) as pool:
            return list(pool.map(lambda text: self._embed(client, text), texts))

    def _embed(self, client: Any, text: str) -> Vector:
        from tenure.storage.aws import aws_errors

        body = {"inputText": text[:_MAX_CHARS] or " ", "dimensions": _DIMENSIONS, "normalize": True}
        with aws_errors(f"the Bedrock model {self._model_id}"):
            reply = client.invoke_model(modelId=self._model_id, body=json.dumps(body))[
                "body"
            ].read()
        try:
            vector = [float(value) for value in json.loads(reply)["embedding"]]
        except (ValueError, KeyError, TypeError):
            vector = []
        if len(vector) != _DIMENSIONS:
            raise Unavailable(f"The Bedrock model {self._model_id} answered without a vector.")
        return vector

    @cached_property
    def _client(self) -> Any:
        from botocore.config import Config

        from tenure.storage.aws import make_client

        # A turn is better off without meaning than waiting for it.
        retries = {"mode": "standard", "total_max_attempts": 2}
        hasty = Config(connect_timeout=2, read_timeout=3, retries=retries)
        return make_client("bedrock-runtime", config=hasty)
