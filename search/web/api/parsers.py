"""Parse the JSON body of an API request."""

import json
from typing import IO, Any

from django.conf import settings
from rest_framework.parsers import BaseParser

from search.query.errors import QueryError


class JsonParser(BaseParser):
    """Parses JSON within limits. Django REST framework's parser reads a body of any size."""

    media_type = "application/json"

    def parse(self, stream: IO[Any], *args: Any, **kwargs: Any) -> Any:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        body = stream.read(limit + 1)
        if len(body) > limit:
            raise QueryError(f"The request passes the limit of {limit // 10**6:,} MB")
        # Once parsed, an empty list or object takes thirty times as much memory as its text.
        if body.count(b"[") + body.count(b"{") > limit // 40:
            raise QueryError(f"The request passes the limit of {limit // 40:,} brackets")
        try:
            return json.loads(body)
        except RecursionError:
            raise QueryError("The request is nested too deeply") from None
        except ValueError as error:
            raise QueryError(f"The request is not valid JSON: {error}") from None
