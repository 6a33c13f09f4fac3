from django.urls import path

from search.owners import api, views

urlpatterns = [
    path("digests/<int:digest_id>", views.digest, name="digest"),
    path("digests/estate", views.digests, name="estate-digests"),
    path("digests/owner/<int:owner_id>", views.digests, name="owner-digests"),
    path("api/v1/owners", api.owners),
    path("api/v1/owners/<int:owner_id>", api.owner),
    path("api/v1/owners/<int:owner_id>/test", api.send_test("test_owner")),
    path("api/v1/owners/<int:owner_id>/send", api.send("send_owner_digest")),
    path("api/v1/estate-digest", api.estate),
    path("api/v1/estate-digest/test", api.send_test("test_estate")),
    path("api/v1/estate-digest/send", api.send("send_estate_digest")),
]
