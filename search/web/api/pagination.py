"""The base class of API views that list rows a page at a time."""

from typing import Any

from django_filters.rest_framework import DjangoFilterBackend
from rest_framework import generics
from rest_framework.pagination import PageNumberPagination


class _Pagination(PageNumberPagination):
    page_size = 25
    page_size_query_param = "limit"
    max_page_size = 1000


class PagedView(generics.GenericAPIView[Any]):
    """For an answer that holds more than its page of rows."""

    filter_backends = [DjangoFilterBackend]
    pagination_class = _Pagination


class PagedListView(PagedView, generics.ListAPIView[Any]):
    pass
