"""Add a Search-Notice header while the cluster is down or behind, for exports above all."""

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from search.backends import notices


class NoticeMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        notices.clear()

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if notices.current():
            response["Search-Notice"] = notices.current()
        return response
