from django.urls import path

from search.alerts import api, views

urlpatterns = [
    path("saved/", views.saved_searches, name="saved-searches"),
    path("saved/new", views.save, name="save-search"),
    path("saved/<int:saved_id>", views.saved_search, name="saved-search"),
    path("saved/<int:saved_id>/edit", views.edit, name="edit-search"),
    path("saved/<int:saved_id>/test", views.send_test, name="test-search"),
    path("saved/<int:saved_id>/delete", views.delete, name="delete-search"),
    path("saved/<int:saved_id>/send-again", views.send_again, name="send-again"),
    path("api/v1/saved-searches", api.saved_searches),
    path("api/v1/saved-searches/<int:saved_id>", api.saved_search),
    path("api/v1/saved-searches/<int:saved_id>/test", api.send_test),
    path("api/v1/saved-searches/<int:saved_id>/send-again", api.send_again),
    path("api/v1/saved-searches/<int:saved_id>/<int:digest_id>", api.digest),
]
