from typing import Any

from django_filters.rest_framework import DjangoFilterBackend
from rest_framework import generics, serializers
from rest_framework.pagination import PageNumberPagination

from search.values.times import format_iso


class _Pages(PageNumberPagination):
    page_size = 25
    page_size_query_param = "limit"
    max_page_size = 1000


class PagedListView(generics.ListAPIView[Any]):
    filter_backends = [DjangoFilterBackend]
    pagination_class = _Pages


class SecondsField(serializers.DateTimeField):
    def to_representation(self, value: Any) -> str:
        return format_iso(value)
