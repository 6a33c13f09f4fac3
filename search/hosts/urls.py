from django.urls import path

from search.hosts import api, views

urlpatterns = [
    path("host/<name>", views.host_page, name="host"),
    path("host/<name>/files", views.tree, name="host-tree"),
    path("host/<name>/related", views.related, name="host-related"),
    path("host/<name>/components", views.components, name="host-components"),
    path("api/v1/hosts/<str:name>", api.host, name="api-host"),
    path("api/v1/hosts/<str:name>/files", api.tree, name="api-host-tree"),
    path("api/v1/hosts/<str:name>/related", api.related, name="api-host-related"),
]
