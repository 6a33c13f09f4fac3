"""The admin's pages that Django has no view for."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin import helpers
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse


def _page(
    owner: admin.ModelAdmin[Any], request: HttpRequest, template: str, **context: Any
) -> HttpResponse:
    context = {**owner.admin_site.each_context(request), "opts": owner.opts, **context}
    return TemplateResponse(request, f"admin/search/{template}", context)


def form_page(
    owner: admin.ModelAdmin[Any],
    request: HttpRequest,
    title: str,
    form: forms.BaseForm,
    button: str,
) -> HttpResponse:
    return _page(owner, request, "file_form.html", title=title, form=form, button=button)


def confirmation(
    owner: admin.ModelAdmin[Any], request: HttpRequest, action: str, losses: dict[str, str]
) -> HttpResponse:
    """Says what an action would delete, and sends it again with `post` set."""
    return _page(
        owner,
        request,
        "delete_many.html",
        title="Are you sure?",
        action=action,
        losses=losses,
        selected=request.POST.getlist(helpers.ACTION_CHECKBOX_NAME),
        select_across=request.POST.get("select_across", "0"),
    )
